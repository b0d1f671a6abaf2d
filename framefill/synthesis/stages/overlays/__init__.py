"""What is fixed to the screen while the scene moves behind it: captions, logos and crosshairs."""

"""Operations on planes that know nothing of time."""

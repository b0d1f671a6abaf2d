import numpy as np
from clips import moving_luma, read_luma, write_y4m
from networks import steady_weights


def test_the_page_converts_with_a_pasted_path_of_weights(client, tmp_path):
    source = write_y4m(tmp_path / "in.y4m", frames := moving_luma(3))
    model = steady_weights(tmp_path / "weights", share=0.9999)
    client.convert(source, name="out.y4m", method="motion", model=f'"{model}"', model_everywhere=True, quality="fast")
    client.ended_jobs()
    assert np.array_equal(read_luma(tmp_path / "out.y4m")[1], frames[0])

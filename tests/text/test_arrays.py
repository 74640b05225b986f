import numpy as np

from cueword.text.arrays import save_arrays


def test_weights_can_be_read_by_whoever_can_read_the_files_beside_them(tmp_path):
    save_arrays({"weight": np.zeros(2)}, tmp_path / "weights")
    (tmp_path / "plain").touch()
    assert (tmp_path / "weights").stat().st_mode == (tmp_path / "plain").stat().st_mode

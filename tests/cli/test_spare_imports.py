"""A command does not load the libraries that others would import only because they are there."""

import subprocess
import sys

import nibabel
import numpy as np

COMMAND = """
import atexit, sys
from floodplane._cli import main
atexit.register(lambda: open("modules.txt", "w").write(" ".join(sys.modules)))
sys.exit(main())
"""


def modules_of(line, folder):
    subprocess.run([sys.executable, "-c", COMMAND, *line.split()], cwd=folder, check=True)
    return set((folder / "modules.txt").read_text().split())


def test_a_scan_with_a_dicom_extension(tmp_path):
    image = nibabel.Nifti1Image(np.eye(4, dtype="u1")[..., None], np.eye(4))
    patient = b"\x10\0\x20\0LO\x10\0" + b"sixteen letters."
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension("dicom", patient))
    image.to_filename(tmp_path / "a.nii")
    assert "pydicom" not in modules_of("holes a.nii -o b.nii", tmp_path)
    assert patient in (tmp_path / "b.nii").read_bytes()


def test_outlines_need_no_data_frames(tmp_path):
    np.save(tmp_path / "a.npy", np.eye(4, dtype="u1"))
    modules = modules_of("label a.npy --table a.gpkg", tmp_path)
    assert "pyogrio" in modules
    assert "pandas" not in modules

"""Writes a few valid inputs for each parser into a folder of its name."""

import sys
from pathlib import Path

import mrcfile
import numpy as np
import tifffile

root = Path(sys.argv[1])
for parser in ("npy", "mrc", "table", "tif", "description"):
    (root / parser).mkdir(parents=True, exist_ok=True)
data = np.arange(120, dtype=np.uint16).reshape(2, 3, 4, 5)
np.save(root / "npy/a.npy", data)
np.save(root / "npy/b.npy", data.T.astype(">c8"))
mrcfile.write(root / "mrc/a.mrc", data, overwrite=True, voxel_size=2)
mrcfile.write(root / "mrc/b.mrc", data[0].astype(">f4"), overwrite=True)
for number, text in enumerate(['"0,5";-1e3\r\n2;3', "# a\n(1+2j) 3i\n", "1,2\n3,4", "sep=,\n,1\t2D0"]):
    (root / f"table/{number}").write_text(text, "utf-16" if number == 2 else "utf-8")
layouts = [
    {"imagej": True, "metadata": {"axes": "ZCYX", "unit": "nm", "spacing": 2}},
    {"ome": True, "metadata": {"axes": "TZYX", "PhysicalSizeX": 2}, "compression": "lzw", "rowsperstrip": 3},
    {"metadata": {"axes": "CZYX"}, "tile": (16, 16), "compression": "zlib", "bigtiff": True},
]
for number, options in enumerate(layouts):
    tifffile.imwrite(root / f"tif/{number}.tif", data, photometric="minisblack", **options)
    (root / f"description/{number}").write_bytes(b"\0\5\1" + tifffile.tiffcomment(root / f"tif/{number}.tif").encode())

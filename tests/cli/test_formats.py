"""MRC, TIFF, HDF5 and raw files, written and read back by the field's own libraries."""

import h5py
import mrcfile
import numpy as np
import pytest
import scipy.signal
import tifffile
from PIL import Image


@pytest.fixture
def read(weft):
    """What Weft takes a file to hold, by a convolution with one tap."""

    def through_weft(name, rank, *options, output="out.npy"):
        axes = ",".join(map(str, range(rank)))
        unit = weft.save("unit.npy", np.ones((1,) * rank, np.float32))
        weft("convolve", name, unit, "-o", output, "--axes", axes, *options)
        return np.load(weft.folder / output) if output.endswith(".npy") else weft.folder / output

    return through_weft


def counts(shape, dtype):
    values = np.random.default_rng(1).integers(0, 120, shape)
    return (values + 1j * values[::-1] if np.dtype(dtype).kind == "c" else values).astype(dtype)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("code", ["i1", "i2", "f4", "c8", "u2", "f2"])
def test_mrc_modes(weft, read, assert_close, code, order):
    data = counts((4, 5, 6), order + code)
    with mrcfile.new(weft.folder / "in.MRC") as file:
        file.set_data(data)
        file.set_extended_header(np.zeros(13, "V1"))
        file.voxel_size = (1.5, 2.5, 3.5)
        file.header.origin = (10, 20, 30)
    with mrcfile.open(read("in.MRC", 3, output="out.rec")) as result:
        assert_close(result.data, data.astype(np.complex128))
        assert result.voxel_size.item() == (1.5, 2.5, 3.5)
        assert result.header.origin.item() == (10, 20, 30)
    assert mrcfile.validate(weft.folder / "out.rec")


def test_mrc_past_4_gib(weft):
    with mrcfile.new_mmap(weft.folder / "big.mrc", (1100, 2048, 2048), mrc_mode=0) as file:
        file.data[-1, 5, 7] = 9
    weft("show", "big.mrc", "-o", "last.png", "--at", "-1")
    assert np.argwhere(np.asarray(Image.open(weft.folder / "last.png")).any(axis=2)).tolist() == [[5, 7]]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"metadata": None},
        {"rowsperstrip": 7},
        {"tile": (16, 32)},
        {"compression": "lzw", "rowsperstrip": 9},
        {"compression": "zlib", "predictor": True, "tile": (32, 16)},
        {"byteorder": ">"},
        {"byteorder": ">", "compression": "zlib"},
        {"bigtiff": True},
        {"imagej": True, "metadata": {"axes": "ZYX"}},
        {"imagej": True, "truncate": True, "metadata": {"axes": "ZYX"}, "byteorder": ">"},
        {"ome": True, "metadata": {"axes": "ZYX"}},
    ],
    ids=str,
)
@pytest.mark.parametrize("code", ["u1", "u2", "f4"])
def test_tiff_layouts(weft, read, assert_close, code, options):
    data = counts((5, 40, 50), code)
    tifffile.imwrite(weft.folder / "in.TIF", data, **options)
    assert_close(tifffile.imread(read("in.TIF", 3, output="out.tiff")), data.astype(float))


def test_a_large_compressed_tiff_is_unpacked_in_bands(weft, read, assert_close):
    data = counts((2, 3000, 1500), "u2")
    for options in ({"tile": (512, 512)}, {"rowsperstrip": 100}, {"rowsperstrip": 3000}):
        tifffile.imwrite(weft.folder / "in.tif", data, compression="zlib", compressionargs={"level": 1}, **options)
        assert_close(read("in.tif", 3), data.astype(float))
    assert sorted(path.name for path in weft.folder.iterdir()) == ["in.tif", "out.npy", "unit.npy"]


def test_voxel_size_travels_through_every_format_that_holds_it(weft, read):
    metadata = {"axes": "ZYX", "spacing": 300, "unit": "nm"}
    tifffile.imwrite(
        weft.folder / "a.tif", counts((4, 5, 6), "u2"), imagej=True, resolution=(0.01, 0.02), metadata=metadata
    )
    with h5py.File(read("a.tif", 3, output="b.h5")) as file:
        assert np.allclose(file["data"].attrs["element_size_um"], [0.3, 0.05, 0.1])
    with mrcfile.open(read("b.h5", 3, output="c.mrc")) as file:
        assert np.allclose(file.voxel_size.item(), [1000, 500, 3000])
    with tifffile.TiffFile(read("c.mrc", 3, "--precision", "double", output="d.ome.tif")) as file:
        pixels = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
        assert np.allclose([pixels[f"PhysicalSize{axis}"] for axis in "ZYX"], [0.3, 0.05, 0.1])
        assert file.asarray().shape == (4, 5, 6)
    with tifffile.TiffFile(read("d.ome.tif", 3, "--precision", "single", output="e.tif")) as file:
        assert np.isclose(file.imagej_metadata["spacing"], 0.3)
        assert np.allclose(file.pages[0].resolution, [10, 20])


@pytest.mark.parametrize(
    ("shape", "axes", "options"),
    [
        ((2, 5, 3, 8, 9), "TZCYX", {"imagej": True}),
        ((6, 8, 9), "TYX", {"imagej": True}),
        ((2, 5, 8, 9), "CZYX", {"ome": True}),
        ((2, 5, 8, 9), "CZYX", {}),
        ((8, 9, 3), "YXS", {"photometric": "rgb"}),
        ((3, 8, 9), "SYX", {"photometric": "rgb", "planarconfig": "separate", "compression": "lzw"}),
    ],
)
def test_channels_time_and_colour_are_not_depth(weft, noise, assert_close, shape, axes, options):
    data = counts(shape, "u1")
    tifffile.imwrite(weft.folder / "in.tif", data, metadata={"axes": axes}, **{"photometric": "minisblack", **options})
    space = [axis for axis, letter in enumerate(axes) if letter in "ZYX"]
    kernel = noise((3,) * len(space), np.float32)
    weft("convolve", "in.tif", weft.save("kernel.npy", kernel), "-o", "out.tif")
    spread = kernel.reshape([3 if letter in "ZYX" else 1 for letter in axes]).astype(float)
    with tifffile.TiffFile(weft.folder / "out.tif") as result:
        assert result.series[0].axes == axes
        assert_close(result.asarray(), scipy.signal.fftconvolve(data.astype(float), spread, "same"))
    weft("fft", "out.tif", "-o", "spectrum.h5")
    weft("ifft", "spectrum.h5", "-o", "back.npy")
    assert_close(np.load(weft.folder / "back.npy"), tifffile.imread(weft.folder / "out.tif").astype(complex))
    weft("fft", "in.tif", "-o", "out.npy")
    assert_close(np.load(weft.folder / "out.npy"), np.fft.fftn(data.astype(float), axes=space))
    weft.save("deep.npy", np.ones((3,) * len(axes)))
    weft.refuses(f"with axes {axes}", "convolve", "in.tif", "deep.npy", "-o", "x.npy")


def test_a_stack_of_particles_is_matched_image_by_image(weft, noise, assert_close):
    images, bank = noise((4, 12, 10), np.float32), noise((3, 5, 4), np.float32)
    mrcfile.write(weft.folder / "in.mrcs", images)
    weft("match", "in.mrcs", weft.save("bank.npy", bank), "-o", "score.mrcs", "--best", "best.mrcs")
    maps = np.array([scipy.signal.correlate(images.astype(float), one[None].astype(float), "same") for one in bank])
    assert_close(mrcfile.read(weft.folder / "score.mrcs"), maps.max(0))
    assert np.array_equal(mrcfile.read(weft.folder / "best.mrcs"), maps.argmax(0))


@pytest.mark.parametrize("options", [{}, {"chunks": (3, 4, 5), "compression": "gzip", "shuffle": True}], ids=str)
@pytest.mark.parametrize("code", ["?", "u1", ">i2", "f2", ">f4", "f8", "c8", ">c16"])
def test_hdf5_datasets(weft, read, assert_close, code, options):
    data = counts((7, 9, 11), code)
    with h5py.File(weft.folder / "in.H5", "w", userblock_size=512) as file:
        file.create_dataset("scan/raw", data=data, **options)
    with h5py.File(read("in.H5:/scan/raw", 3, output="out.hdf5")) as result:
        assert_close(result["data"][()], data.astype(np.complex128))


def test_an_hdf5_file_keeps_its_other_datasets(weft, noise, assert_close):
    image, bank = noise((9, 8)), noise((3, 2, 2))
    with h5py.File(weft.folder / "all.h5", "w") as file:
        file.update({"image": image, "bank": bank, "results/score": [1, 2, 3]})
        file.attrs["note"] = "kept"
    weft("match", "all.h5:/image", "all.h5:bank", "-o", "all.h5:/results/score", "--best", "all.h5:/results/best")
    maps = np.array([scipy.signal.correlate(image, one, "same") for one in bank])
    with h5py.File(weft.folder / "all.h5") as file:
        assert np.array_equal(file["image"], image)
        assert file.attrs["note"] == "kept"
        assert_close(file["results/score"][()], maps.max(0))
        assert np.array_equal(file["results/best"], maps.argmax(0))
    weft.refuses("it holds /bank /image /results/best", "fft", "all.h5", "-o", "out.npy")
    weft.refuses("no dataset /nothing", "fft", "all.h5:/nothing", "-o", "out.npy")
    weft.refuses("is not a dataset", "fft", "all.h5:/image", "-o", "all.h5:/results", status=1)
    weft.refuses("two results", "match", "all.h5:image", "all.h5:bank", "-o", "x.h5:/a", "--mean", "x.h5:a")


def test_an_hdf5_link_to_another_file_is_read_but_never_written_through(weft, read):
    with h5py.File(weft.folder / "far.h5", "w") as file:
        file["group/values"] = np.arange(5.0)
    with h5py.File(weft.folder / "near.h5", "w") as file:
        file["padding"] = np.ones(1000)
        file["link"] = h5py.ExternalLink("far.h5", "/group")
    assert np.allclose(read("near.h5:/link/values", 1), np.arange(5.0))
    weft.refuses("cannot write near.h5", "fft", "far.h5", "-o", "near.h5:/link/values", status=1)


@pytest.mark.parametrize(("name", "code"), [("complex-int8", "i1"), ("complex-int16", "<i2"), ("complex-int16", ">i2")])
def test_interleaved_iq(weft, assert_close, name, code):
    pairs = (counts((6, 50, 2), "i2") - 60).astype(code)
    pairs.tofile(weft.folder / "capture.cs16")
    order = ["--big-endian"] if code[0] == ">" else []
    weft("fft", "capture.cs16", "--dtype", name, "--shape", "6x50", "--axes", "1", "-o", "out.raw", *order)
    assert_close(np.fromfile(weft.folder / "out.raw", np.complex64).reshape(6, 50), np.fft.fft(pairs @ [1, 1j]))


def test_raw_files_must_fit_what_is_said_of_them(weft):
    np.arange(12, dtype=np.uint16).tofile(weft.folder / "in.raw")
    weft("fft", "in.raw", "--dtype", "uint16", "-o", "out.npy")
    assert np.load(weft.folder / "out.npy")[0] == 66
    weft.refuses("needs its type", "fft", "in.raw", "-o", "x.npy")
    weft.refuses("takes 20 bytes, but it has 24", "fft", "in.raw", "--dtype", "uint16", "--shape", "2,5", "-o", "x.npy")
    weft.refuses("cut short", "fft", "in.raw", "--dtype", "complex128", "-o", "x.npy")
    weft.refuses("too large", "fft", "in.raw", "--dtype", "int8", "--shape", f"{2**32}x{2**32}", "-o", "x.npy")
    weft.refuses("only for a raw file", "fft", "out.npy", "--dtype", "int8", "-o", "x.npy")


def test_a_result_that_the_format_cannot_hold_is_refused(weft):
    weft.save("in.npy", np.ones((4, 4)))
    weft.refuses("TIFF cannot hold a complex result", "fft", "in.npy", "-o", "out.tif")
    weft.refuses("MRC cannot hold float64", "dct", "in.npy", "-o", "out.mrc")


WRITERS = {
    "in.mrc": mrcfile.write,
    "in.tif": lambda path, data: tifffile.imwrite(path, data, metadata=None),
    "packed.tif": lambda path, data: tifffile.imwrite(path, data, compression="zlib"),
    "imagej.tif": lambda path, data: tifffile.imwrite(path, data, imagej=True, truncate=True),
    "in.h5": lambda path, data: h5py.File(path, "w").create_dataset("data", data=data).file.close(),
}


@pytest.mark.parametrize("share", [0.02, 0.5, 0.99])
@pytest.mark.parametrize("name", WRITERS)
def test_files_cut_short(weft, name, share):
    path = weft.folder / name
    WRITERS[name](path, counts((5, 30, 40), "f4"))
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    weft.refuses(f"{name}: the file is cut short", "fft", name, "-o", "out.npy")


def test_headers_that_lie(weft):
    with mrcfile.new(weft.folder / "in.mrc", np.ones((2, 2, 2), np.float32)) as file:
        file.header.nx = file.header.ny = file.header.nz = 2**31 - 1
    weft.refuses("header claims", "fft", "in.mrc", "-o", "out.npy")
    for options in ({}, {"compression": "zlib"}):
        tifffile.imwrite(weft.folder / "in.tif", np.ones((8, 8), np.uint8), metadata=None, **options)
        with tifffile.TiffFile(weft.folder / "in.tif", mode="r+") as file:
            file.pages[0].tags["ImageWidth"].overwrite(2**30, dtype="I")
        weft.refuses("cut short", "fft", "in.tif", "-o", "out.npy")
    tifffile.imwrite(
        weft.folder / "in.tif", np.ones((8, 8), np.uint8), description="ImageJ=1\nimages=99999999\n", metadata=None
    )
    weft.refuses("header claims", "fft", "in.tif", "-o", "out.npy")


def test_damaged_compressed_data_is_an_error(weft):
    tifffile.imwrite(weft.folder / "in.tif", counts((5, 300, 400), "u2"), compression="zlib")
    with tifffile.TiffFile(weft.folder / "in.tif") as stack:
        offset = stack.pages[3].dataoffsets[0]
    with (weft.folder / "in.tif").open("r+b") as file:
        file.seek(offset + 2)
        file.write(bytes(50))
    weft.refuses("in.tif: a page's data is damaged", "fft", "in.tif", "-o", "out.npy")


def test_pages_of_different_sizes_are_refused(weft):
    for side in (8, 9):
        tifffile.imwrite(weft.folder / "in.tif", np.ones((side, side), np.uint8), append=True)
    weft.refuses("its pages differ", "fft", "in.tif", "-o", "out.npy")

"""The named ops that reduce: products, convolutions and pooling.

A row gives the loops in order, a letter each, and then the indices of each memref operand. A
capital is a position in a window. In the first operand, `h` then stands for
`h * stride + H * dilation`.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...affine import AffineMap, Binary, Expression, Input
from .structured import picking

PRODUCTS = {
    "dot": "k: k, k, ",
    "matvec": "mk: mk, k, m",
    "vecmat": "nk: k, kn, n",
    "matmul": "mnk: mk, kn, mn",
    "mmt4d": "mnkxyz: mkxz, nkyz, mnxy",
    "batch_matvec": "bmk: bmk, bk, bm",
    "batch_vecmat": "bnk: bk, bkn, bn",
    "batch_matmul": "bmnk: bmk, bkn, bmn",
    "batch_mmt4d": "bmnkxyz: bmkxz, bnkyz, bmnxy",
    "batch_reduce_matmul": "bmnk: bmk, bkn, mn",
    "conv_1d": "wW: w, W, w",
    "conv_2d": "hwHW: hw, HW, hw",
    "conv_3d": "dhwDHW: dhw, DHW, dhw",
    "conv_1d_ncw_fcw": "nfwcW: ncw, fcW, nfw",
    "conv_1d_nwc_wcf": "nwfWc: nwc, Wcf, nwf",
    "conv_2d_nchw_fchw": "nfhwcHW: nchw, fcHW, nfhw",
    "conv_2d_ngchw_fgchw": "ngfhwcHW: ngchw, fgcHW, ngfhw",
    "conv_2d_ngchw_gfchw": "ngfhwcHW: ngchw, gfcHW, ngfhw",
    "conv_2d_nhwc_fhwc": "nhwfHWc: nhwc, fHWc, nhwf",
    "conv_2d_nhwc_hwcf": "nhwfHWc: nhwc, HWcf, nhwf",
    "conv_2d_nhwgc_gfhwc": "nhwgfHWc: nhwgc, gfHWc, nhwgf",
    "conv_3d_ncdhw_fcdhw": "nfdhwcDHW: ncdhw, fcDHW, nfdhw",
    "conv_3d_ndhwc_dhwcf": "ndhwfDHWc: ndhwc, DHWcf, ndhwf",
    "depthwise_conv_1d_ncw_cw": "nwcW: ncw, cW, ncw",
    "depthwise_conv_1d_nwc_wc": "nwcW: nwc, Wc, nwc",
    "depthwise_conv_1d_nwc_wcm": "nwcmW: nwc, Wcm, nwcm",
    "depthwise_conv_2d_nchw_chw": "nhwcHW: nchw, cHW, nchw",
    "depthwise_conv_2d_nhwc_hwc": "nhwcHW: nhwc, HWc, nhwc",
    "depthwise_conv_2d_nhwc_hwcm": "nhwcmHW: nhwc, HWcm, nhwcm",
    "depthwise_conv_3d_ncdhw_cdhw": "ndhwDHWc: ncdhw, cDHW, ncdhw",
    "depthwise_conv_3d_ndhwc_dhwc": "ndhwDHWc: ndhwc, DHWc, ndhwc",
    "depthwise_conv_3d_ndhwc_dhwcm": "ndhwmDHWc: ndhwc, DHWcm, ndhwcm",
}

# The products whose `indexing_maps` may transpose or broadcast an operand, and that take a `cast`.
REMAPPABLE = ("matmul", "batch_matmul", "batch_reduce_matmul")

# Each is one of the products, with a zero point for each input after the inputs.
QUANTIZED = {"quantized_matmul": "matmul", "quantized_batch_matmul": "batch_matmul"} | {
    f"{product}_q": product
    for product in (
        "conv_2d_nchw_fchw",
        "conv_2d_ngchw_gfchw",
        "conv_2d_nhwc_fhwc",
        "conv_2d_nhwc_hwcf",
        "conv_2d_nhwgc_gfhwc",
        "conv_3d_ndhwc_dhwcf",
        "depthwise_conv_2d_nhwc_hwc",
        "depthwise_conv_2d_nhwc_hwcm",
    )
}

# For each layout: its row, and the ways in which it pools. The second operand gives only a shape.
POOLING = {
    "ncw": ("ncwW: ncw, W, ncw", "sum max"),
    "nwc": ("nwcW: nwc, W, nwc", "sum max min max_unsigned min_unsigned"),
    "nchw": ("nchwHW: nchw, HW, nchw", "sum max"),
    "nhwc": ("nhwcHW: nhwc, HW, nhwc", "sum max min max_unsigned min_unsigned"),
    "ndhwc": ("ndhwcDHW: ndhwc, DHW, ndhwc", "sum max min"),
}

# The ops that apply one function to each element.
ELEMENTWISE = (
    "abs add ceil div div_unsigned erf exp floor log max min mul negf powf reciprocal round rsqrt"
    " select sqrt square sub tanh"
)

# The scalar function behind a word in an op's name, where that is not the word itself.
FUNCTIONS = {"sum": "add", "max": "max_signed", "min": "min_signed"}


def sliding_letters(row: str) -> list[str]:
    """The loops along which a window slides over the first operand."""
    loops, _, operands = row.partition(": ")
    return [letter for letter in operands.partition(",")[0] if letter.upper() in loops]


def maps_of(
    row: str, strides: Sequence[int] = (), dilations: Sequence[int] = ()
) -> list[AffineMap]:
    """The maps of a row's three operands, given a stride and a dilation for each sliding loop."""
    loops, _, operands = row.partition(": ")
    image, *others = operands.split(", ")

    def scaled(letter: str, factor: int) -> Expression:
        loop = Input(loops.index(letter))
        return loop if factor == 1 else Binary("*", loop, factor)

    windows = {
        letter: Binary("+", scaled(letter, stride), scaled(letter.upper(), dilation))
        for letter, stride, dilation in zip(sliding_letters(row), strides, dilations)
    }
    indices = tuple(windows.get(letter) or scaled(letter, 1) for letter in image)
    plain = [picking(len(loops), list(map(loops.index, letters))) for letters in others]
    return [AffineMap(len(loops), 0, indices), *plain]

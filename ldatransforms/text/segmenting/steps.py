"""How the steps of the segmenting kernel are compiled, and the kinds of character that they agree on."""

from typing import Any

import numpy as np

from ldatransforms.kernels.jit import kernel_with

# A step allocates nothing and is called only by other kernels. Without numba's reference counts and
# wrappers it runs faster and compiles sooner. Ruling out NaN makes `max` one instruction, and changes no sum.
kernel_step = kernel_with(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, fastmath={"nnan"})

# numba skips its check for a negative index when the index is unsigned. Counters start at signed(0), since
# numba would compile a step a second time for a literal 0.
signed: Any = np.int64
unsigned: Any = np.uint64

GAP = 0  # between words
SENTENCE_END = 1
WORD = 2  # part of a word whose length is already decided
# Runs of the kinds from SIGN up are what the dictionary cuts.
SIGN = 3
LETTER = 4
DIGIT = 5
HAN = 6

FIRST_HAN = 0x4E00
LAST_HAN = 0x9FD5  # the last that jieba counts as Chinese

# Steps may look this far past an article's end, where they find gaps.
PADDING = 8

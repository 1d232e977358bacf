"""Sizes that operators of several families share."""

# Past 2^16, where a 16-bit index wraps and a CUDA grid's second dimension ends.
LONG = 65599
LONG_VECTOR = [(LONG,)]
LONG_AXES = [(LONG, 2), (2, LONG)]

# Past the usual tile sizes, and the sizes at which libraries change to another kernel.
TILED_ROWS = [(259, 1031)]
TILED_LONG_AND_SHORT_ROWS = [*TILED_ROWS, (3, 8209), (1031, 67)]
TILED_IMAGES = [(2, 66, 23, 25)]
TILED_SMALL_IMAGES = [(2, 34, 17, 19)]
TILED_SAMPLE = [(233333, 3)]

# Past the ranks for which libraries have kernels of their own.
RANK_6_TO_REDUCE = [(2, 3, 2, 2, 3, 2)]
RANK_6 = [(2, 1, 3, 2, 4, 2)]
RANK_7 = [(2, 1, 3, 2, 1, 2, 2)]

IMAGES = [(2, 3, 4, 5)]
# For timing layers whose references hold every product.
SMALL_IMAGE_BATCH = [(32, 3, 64, 64)]

# Model sizes are those of MindSpore AKG's GPU operator suite: ResNet-50 and BERT.
HALF_AND_SINGLE = "float16, float32"
SQUARE, DEEP, NINE_DEEP = (1024, 1024), (32, 1024, 1024), (9, 1024, 1024)

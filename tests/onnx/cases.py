"""Forms of operators that ONNX's node tests leave out: old opsets, constant arguments, and whole idioms."""

import itertools

import numpy as np
import onnx

from tests.onnx.support import f, integers

CASES = {}
END, BEGINNING = np.iinfo(np.int64).max, np.iinfo(np.int64).min
u8, i8, i32 = np.uint8, np.int8, np.int32


def case(name, text, **values):
    assert name not in CASES
    CASES[name] = text, values


# Old opsets.
case(
    "attributes_for_inputs",
    """
    a = Slice<starts=[1, -3], ends=[9, -1], axes=[0, 2]>(x)
    b = Pad<pads=[0, 1, 0, 1, 0, 2], value=1.5>(a)
    c = Unsqueeze<axes=[4, 0]>(b)
    y = Squeeze<axes=[0]>(c)
    y2, y3 = Split<axis=1, split=[1, 3]>(x)
    y4, y5 = TopK<k=2, axis=1>(x)
    y6 = Clip<min=-0.5>(x)
    y7 = ReduceSum<axes=[0, 2], keepdims=0>(x)""",
    opset=7,
    x=f(3, 4, 5),
)
case("flattening_softmax", "y = Softmax(x) y2 = LogSoftmax<axis=0>(x) y3 = Hardmax(x)", opset=11, x=f(3, 4, 5))
case(
    "batch_norm_per_element",
    "y = BatchNormalization<spatial=0>(x, S, B, M, V)",
    opset=7,
    x=f(3, 2, 4),
    S=f(2, 4),
    B=f(2, 4),
    M=f(2, 4),
    V=f(2, 4) ** 2,
)
case(
    "upsample_7",
    """y = Upsample<scales=[1.0, 1.0, 2.0, 1.5]>(x)
    y2 = Upsample<mode="linear", scales=[1.0, 1.0, 2.0, 3.0]>(x)""",
    opset=7,
    x=f(1, 2, 3, 4),
)
case("resize_10", 'y = Resize(x, S) y2 = Resize<mode="linear">(x, S)', opset=10, x=f(1, 2, 7, 4), S=[1, 1, 0.6, 1.5])
case("group_norm", "y = GroupNormalization<num_groups=2>(x, S, B)", opset=21, x=f(3, 4, 5), S=f(4), B=f(4))

# Arithmetic.
case(
    "numbers",
    "a = Sub(A, x) b = Div(A, a) c = Mul(B, b) y = Add(c, C) y2 = Pow(x, A) y3 = Less(A, x) y4 = PRelu(x, A)",
    x=f(3, 4),
    A=2.0,
    B=[3.0],
    C=f(1, 1, 1),
)
case(
    "integers",
    "y = Div(x, A) y2 = Mod(x, A) y3 = ReduceMean(x) y4 = ReduceProd<axes=[0]>(x) y5 = Sub(A, x) y6 = Pow(x, B)",
    x=np.array([[-7, 7, 5], [3, -2, 9]], i32),
    A=i32(-2),
    B=i32(2),
)
case("clip", "y = Clip(x, A, B) y2 = Clip(x, , B) y3 = Clip(x, B, A)", x=f(3, 4), A=-0.5, B=0.25)
case("prelu", "y = PRelu(x, A)", x=f(3, 4, 5), A=f(4, 1))
case(
    "gemm",
    "y = Gemm<transB=1>(x, W, B) y2 = Gemm<alpha=0.5, beta=2.0, transA=1>(x, V, B) y3 = Gemm(x, V, C)",
    x=f(4, 4),
    W=f(5, 4),
    V=f(4, 5),
    B=f(5),
    C=f(1, 5),
)
case("ties", "y, y2 = TopK(x, K) y3, y4 = TopK<largest=0>(x, K)", x=np.tile([1.0, 0, 1, 1, 0], (3, 9)), K=[20])
case("half", "a = Cast<to=10>(x) b = Mul(a, a) y = Cast<to=7>(b)", x=np.float32([1, 2, 30]))

# Shapes.
case(
    "shape_arithmetic",
    """
    s = Shape(x) n = Gather(s, I) m = Unsqueeze(n, Z) h = Div(m, T) r = Slice(s, T, E)
    c = Concat<axis=0>(h, T, M, r) y = Reshape(x, c)
    e = Equal(c, M) w = Where(e, T, c) y2 = ConstantOfShape(w) y3 = ReduceProd(s) y4 = Mod(s, T)
    y5 = Range(I, n, O) y6 = Size(x) y7 = Cast<to=1>(s)""",
    x=f(4, 3, 5),
    I=0,
    O=1,
    Z=[0],
    T=[2],
    M=[-1],
    E=[END],
)
case(
    "pads_of_pytorch",
    """
    s = Shape(x) p = Concat<axis=0>(s, Z) r = Reshape(p, R) b = Slice(r, M, B, A, M) t = Transpose(b)
    q = Reshape(t, M) y = Pad(x, q)""",
    x=f(3, 4),
    Z=[0, 1],
    R=[-1, 2],
    M=[-1],
    B=[BEGINNING + 1],
    A=[0],
)
case(
    "reshape_zero",
    "y = Reshape(x, S) y2 = Reshape(x, s) y3 = Flatten<axis=-1>(x)",
    x=f(3, 4, 5),
    S=[0, -1, 2],
    s=[0, 0, -1],
)
case(
    "expand_both_ways",
    "s = Shape(z) y = Expand(x, s) y2 = Expand(x, S) y3 = Tile(x, T)",
    x=f(3, 1),
    z=f(4, 1, 5),
    S=[1],
    T=[2, 3],
)
case(
    "backwards",
    "y = Slice(x, S, E, A, T) s = Shape(y) y2 = Identity(s)",
    x=f(5, 6, 7),
    S=[-1, 4, 100],
    E=[BEGINNING, 0, 2],
    A=[0, 1, -1],
    T=[-1, -2, -3],
)
case(
    "unknown_rank",
    "a = Squeeze(x) s = Shape(a) b = Concat<axis=0>(s, O) y = Reshape(a, b) y2 = Expand(O, s) y3 = ConstantOfShape(s)",
    x=f(3, 1, 4),
    O=[1],
)
case(
    "gather",
    "y = Gather<axis=-1>(x, I) y2 = Gather(W, j) y3 = Gather<axis=1>(x, K) y4 = Gather<axis=1>(x, k)",
    x=f(3, 4, 5),
    I=[[0, -1], [2, 2]],
    W=f(6, 3),
    j=np.array([[5, -6, 0]], i32),
    K=[3, 0],
    k=-2,
)
case(
    "masked_writes",
    "m = Greater(x, Z) n = NonZero(m) t = Transpose(n) g = GatherND(x, t) h = Neg(g) y = ScatterND(x, t, h)",
    x=f(3, 4),
    Z=0.0,
)
for mode in ("reflect", "edge", "wrap"):
    case(
        f"pad_{mode}",
        f'y = Pad<mode="{mode}">(x, P) y2 = Pad<mode="{mode}">(x, Q)',
        opset=19,
        x=f(3, 4, 5),
        P=[0, 0, 2, 0, 0, 3],
        Q=[1, 0, -1, 2, 1, 1],
    )

# Windows.
for name, settings in {
    "uneven": "pads=[0, 1, 1, 2], strides=[2, 1]",
    "same_upper": 'auto_pad="SAME_UPPER", strides=[2, 3]',
    "same_lower": 'auto_pad="SAME_LOWER", strides=[2, 1]',
    "valid": 'auto_pad="VALID"',
    "dilated": "dilations=[2, 1], pads=[1, 1, 1, 1]",
}.items():
    case(
        f"conv_{name}",
        f"y = Conv<group=2, {settings}>(x, W, B) y2 = ConvTranspose<{settings}>(x, V, C)",
        x=f(1, 4, 7, 8),
        W=f(6, 2, 2, 3),
        B=f(6),
        V=f(4, 3, 2, 3),
        C=f(3),
    )
    for rounding in (0, 1):
        window = f"kernel_shape=[2, 3], ceil_mode={rounding}, {settings}"
        case(
            f"pool_{name}_{rounding}",
            f"""y, y2 = MaxPool<{window}>(x) y3 = AveragePool<{window}>(x)
            y4 = AveragePool<count_include_pad=1, {window}>(x) y5 = Shape(y)""",
            opset=22,
            x=f(2, 3, 7, 8),
        )
case(
    "conv_1d_3d",
    """y = Conv<pads=[2, 0]>(x, W) y2 = Conv(z, V)
    y3 = ConvTranspose<strides=[3], pads=[1, 1], output_padding=[2]>(x, U)""",
    x=f(1, 3, 9),
    W=f(4, 3, 3),
    z=f(1, 2, 3, 4, 5),
    V=f(2, 2, 2, 2, 2),
    U=f(3, 2, 4),
)
case("global_pools", "y = GlobalLpPool<p=3>(x) y2 = GlobalAveragePool(x) y3 = GlobalMaxPool(x)", x=f(2, 3, 5))
for mapping, mode in itertools.product(
    ("half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"), ("nearest", "linear", "cubic")
):
    settings = f'mode="{mode}", coordinate_transformation_mode="{mapping}"'
    case(
        f"resize_{mapping}_{mode}",
        f"""y = Resize<{settings}>(x, , S) y2 = Resize<{settings}, nearest_mode="floor">(x, , T)
        s = Shape<end=2>(x) z = Concat<axis=0>(s, Z) y3 = Resize<{settings}>(x, , , z)""",
        x=f(1, 3, 5, 6),
        S=[1, 1, 2, 3.0],
        T=[1, 1, 2, 0.7],
        Z=[7, 4],
    )
case(
    "regions",
    """y = RoiAlign<output_height=2, output_width=3, spatial_scale=0.5>(x, r, I)
    y2 = MaxRoiPool<pooled_shape=[2, 2]>(x, R)""",
    x=f(2, 3, 8, 8),
    r=[[1, 2, 9, 12.5], [0, 0, 5, 5]],
    I=[1, 0],
    R=[[1, 0, 1, 5, 6.0]],
)

# Recurrent layers.
for cell, gates, more in (("LSTM", 4, ", y3"), ("GRU", 3, ""), ("RNN", 1, "")):
    for name, settings, lengths in (
        ("both", "linear_before_reset=1, " if cell == "GRU" else "", ""),
        ("lengths", "", "n"),
        ("clipped", "clip=0.5, ", ""),
    ):
        case(
            f"{cell}_{name}",
            f'y, y2{more} = {cell}<{settings}hidden_size=3, direction="bidirectional">(x, W, R, B, {lengths}, h)',
            x=f(5, 4, 2),
            W=f(2, 3 * gates, 2),
            R=f(2, 3 * gates, 3),
            B=f(2, 6 * gates),
            h=f(2, 4, 3),
            n=np.array([5, 1, 3, 4], i32),
        )
case(
    "LSTM_activations",
    """y = LSTM<hidden_size=3, direction="reverse", activations=["HardSigmoid", "LeakyRelu", "Softsign"],
    activation_alpha=[0.3, 0.1], activation_beta=[0.4]>(x, W, R, , , , , P)""",
    x=f(5, 4, 2),
    W=f(1, 12, 2),
    R=f(1, 12, 3),
    P=f(1, 9),
)

# Control flow and sequences.
for flag in (True, False):
    case(
        f"if_{flag}",
        """r = If(c) <then_branch = a () => (p) { p = ReduceSum<keepdims=0>(x, A) },
        else_branch = b () => (q) { q = Neg(x) }> y = Relu(r) y2 = Shape(r)""",
        c=flag,
        x=f(3, 4),
        A=[0],
    )
for trips in (0, 3):
    case(
        f"loop_{trips}",
        """y, y2 = Loop(n, , x) <body = b (int64 i, bool c, float[?, ?] v) => (bool d, float[?, ?] w, float[2] s) {
        d = Identity(c) w = Concat<axis=0>(v, x) k = Cast<to=1>(i) s = Mul(k, A) }> y3 = Shape(y)""",
        n=trips,
        x=f(3, 4),
        A=f(2),
    )
case(
    "while",
    """y = Loop("", T, x) <body = b (int64 i, bool c, float v) => (bool d, float w) { w = Add(v, v)
    d = Less(w, L) }>""",
    x=1.5,
    T=True,
    L=100.0,
)
case(
    "scan",
    """y, y2 = Scan<num_scan_inputs=2, scan_input_axes=[1, 0], scan_input_directions=[0, 1], scan_output_axes=[-1],
    scan_output_directions=[1], body = b (float[3] h, float[3] p, float[3] q) => (float[3] g, float[3] o) {
    t = Mul(h, p) g = Add(t, q) o = Neg(g) }>(H, x, z)""",
    H=f(3),
    x=f(3, 4),
    z=f(4, 3),
)
case(
    "sequence_in_loop",
    """e = SequenceEmpty() p = SplitToSequence<keepdims=0>(x) n = SequenceLength(p)
    s = Loop(n, , e) <body = b (int64 i, bool c, seq(float[?]) v) => (bool d, seq(float[?]) w) {
        d = Identity(c) a = SequenceAt(p, i) r = Relu(a) w = SequenceInsert(v, r) }>
    j = ConcatFromSequence<axis=-1, new_axis=1>(s) y = Transpose(j)""",
    x=f(3, 4),
)
case(
    "sequences",
    """s = SequenceConstruct(x, z) t = SequenceInsert(s, z, I) u = SequenceInsert(t, x, i) y = SequenceErase(u, I)
    y2 = SplitToSequence<axis=1>(x, T) v = SplitToSequence(x, L) y3 = SequenceAt(v, I)
    y4 = SequenceMap<body = b (float[?, ?] p) => (float[?, ?] q) { q = Neg(p) }>(s)""",
    x=f(3, 5),
    z=f(4, 5),
    I=-1,
    i=1,
    T=2,
    L=[1, 2],
)
case(
    "optionals",
    """o = Optional(x) y = OptionalGetElement(o) y2 = OptionalHasElement(o) n = Optional<type=float[3]>()
    y3 = OptionalHasElement(n)""",
    x=f(3),
)
case(
    "functions",
    "y = local.Twice<slope=0.5>(x) y2 = local.Leak(x)",
    x=f(3, 4),
    functions=[
        """<domain: "local",
    opset_import: ["": 17]> Leak <slope: float = 0.25> (a) => (b) { b = LeakyRelu<alpha: float = @slope>(a) }""",
        """<domain: "local", opset_import: ["": 17, "local": 1]> Twice <slope> (a) => (b) {
        c = local.Leak<slope: float = @slope>(a) b = local.Leak<slope: float = @slope>(c) }""",
    ],
)
case("out_of_order", "y = Add(a, b) b = Neg(a) a = Relu(x)", x=f(3))

case(
    "masked_assignment",
    """a = GreaterOrEqual(x, Z) b = NonZero(a) i = Transpose(b) v = GatherND(x, i) w = Neg(v)
    y = ScatterND(x, i, w)""",
    opset=15,
    x=f(3, 4),
    Z=0.0,
)
case(
    "coordinates_of_any_number",
    "s = Squeeze(x) b = NonZero(s) i = Transpose(b) v = GatherND(s, i) w = Neg(v) y = ScatterND(s, i, w)",
    x=f(3, 1, 4),
)

case("mean_of_planes", "y = ReduceMean(x, A) y2 = ReduceMean(x, B)", opset=18, x=f(2, 3, 4, 5), A=[-1, -2], B=[1, 3])

case("older_than_its_function", "y = Shrink<lambd=0.4, bias=0.1>(x)", opset=9, x=f(3, 4))

case(
    "reshape_of_nothing",
    "a = Greater(x, Z) b = NonZero(a) i = Transpose(b) y = Reshape(i, S)",
    x=f(3, 4),
    Z=100.0,
    S=[-1, 2, 1],
)
case(
    "tensorflow_loop",
    """s = Shape(x) narrow = Cast<to=6>(s) real = Cast<to=1>(narrow) first = Slice(real, ZERO, ONE)
    back = Cast<to=6>(first) n = Squeeze(back, ZERO) limit = Cast<to=7>(n) starts = Less(I, n)
    count, y, steps = Loop(limit, starts, I, h) <body = g (int64 trip, bool c, int32 i, float[] state)
        => (bool more, int32 next, float[] fresh, float[] out) {
      at = Unsqueeze(i, ZERO) rows = Gather(x, at) row = Squeeze(rows, ZERO) sum = Add(row, state)
      fresh = Tanh(sum) out = Identity(fresh) next = Add(i, STEP) more = Less(next, n)
    }>
    y2 = Transpose<perm=[1, 0, 2]>(steps)""",
    opset=15,
    x=f(4, 2, 3),
    h=f(2, 3),
    ZERO=[0],
    ONE=[1],
    I=i32(0),
    STEP=i32(1),
)

# Signals.
case("dft", "y = DFT<onesided=1>(x) y2 = DFT<axis=2, inverse=1>(z) y3 = DFT(z, N)", x=f(2, 12, 1), z=f(1, 4, 6, 2), N=8)
case("stft", "y = STFT(x, S, W) y2 = STFT<onesided=0>(x, S, , L)", x=f(2, 40, 1), S=4, W=f(8), L=16)

# What ONNX Runtime's optimizer writes.
MS = "com.microsoft"
case(
    "gelus",
    f"y = {MS}.Gelu(x) y2 = {MS}.BiasGelu(x, B) y3 = {MS}.FastGelu(x, B) y4 = {MS}.QuickGelu(x)",
    x=f(3, 4),
    B=f(4),
)
case(
    "fused_layers",
    f"""y = {MS}.FusedConv<activation="Clip", activation_params=[0.0, 2.0]>(x, W, B)
    y2 = {MS}.FusedGemm<activation="LeakyRelu", activation_alpha=0.1>(m, m)
    y3 = {MS}.FusedMatMul<alpha=0.5, transB=1>(x, x)
    y4 = {MS}.FusedMatMul<transBatchA=1, transBatchB=1, transA=1>(x, x)""",
    x=f(2, 3, 4, 5),
    W=f(4, 3, 2, 2),
    B=f(4),
    m=f(3, 3),
)
case(
    "fused_norms",
    f"""y, "", "", y2 = {MS}.SkipLayerNormalization<epsilon=1e-5>(x, z, G, B, B)
    y3 = {MS}.SkipSimplifiedLayerNormalization<epsilon=1e-5>(x, z, G) y4 = SimplifiedLayerNormalization(x, G)
    y5 = LayerNormalization(x, G, B)""",
    opset=14,
    x=f(2, 3, 4),
    z=f(2, 3, 4),
    G=f(4),
    B=f(4),
)
MASK = np.array([[1, 1, 1], [1, 1, 0]], i32)
case(
    "embedding",
    f"y, y2 = {MS}.EmbedLayerNormalization(i, m, W, P, S, G, G, m)",
    i=np.array([[4, 0, 2], [1, 3, 3]], i32),
    m=MASK,
    W=f(5, 4),
    P=f(6, 4),
    S=f(2, 4),
    G=f(4),
)
case(
    "attention",
    f"""y = {MS}.Attention<num_heads=2>(x, W, B, m) y2 = {MS}.Attention<num_heads=2>(x, W, B, n)
    y3, y4 = {MS}.Attention<num_heads=2, unidirectional=1>(x, W, B, , p)
    y5 = {MS}.MultiHeadAttention<num_heads=2>(x, x, x, B, m)""",
    x=f(2, 3, 8),
    W=f(8, 24) / 3,
    B=f(24),
    m=MASK,
    n=np.array([2, 3], i32),
    p=f(2, 2, 2, 5, 4),
)
case(
    "rotary",
    f"""y = {MS}.RotaryEmbedding(x, p, C, S) y2 = {MS}.RotaryEmbedding<interleaved=1>(h, q, C, S)
    y3 = {MS}.RotaryEmbedding<num_heads=1, rotary_embedding_dim=8>(x, p, C, S)""",
    x=f(2, 3, 16),
    h=f(2, 2, 3, 8),
    p=[[0, 1, 2], [5, 3, 4]],
    q=[2],
    C=f(9, 4),
    S=f(9, 4),
)
case(
    "group_query_attention",
    f"""y, y2, y3 = {MS}.GroupQueryAttention<num_heads=4, kv_num_heads=2>(x, k, k, p, p, last, total)
    y4, y5, y6 = {MS}.GroupQueryAttention<num_heads=2, kv_num_heads=1, do_rotary=1, local_window_size=2>(
        z, , , , , ends, three, C, S)""",
    x=f(1, 3, 32),
    k=f(1, 3, 16),
    p=f(1, 2, 4, 8),
    last=np.array([6], i32),
    total=i32(7),
    z=f(2, 3, 64),
    ends=np.array([2, 2], i32),
    three=i32(3),
    C=f(9, 8),
    S=f(9, 8),
)

# Quantization, where it is exact.
case(
    "blocks_of_int4",
    "y = DequantizeLinear<axis=1, block_size=2>(Q, S) y2 = Add(x, y)",
    opset=21,
    x=f(3, 3),
    Q=onnx.helper.make_tensor("", onnx.TensorProto.INT4, [3, 3], [-8, 7, 0, 1, -1, 3, 4, -5, 6]),
    S=f(3, 2),
)
case(
    "uint16",
    "q = QuantizeLinear(x, S, Z) y = DequantizeLinear(q, S, Z)",
    opset=21,
    x=f(3, 4),
    S=2.0**-15,
    Z=np.uint16(40000),
)
case(
    "channels",
    "y = QuantizeLinear<axis=-1>(x, S, Z) y2 = DequantizeLinear<axis=-1>(y, S, Z)",
    x=f(3, 4),
    S=[0.5, 0.25, 2**-7, 2**-4],
    Z=integers(i8, 4),
)
case(
    "integer_layers",
    "y = MatMulInteger(x, W, A, B) y2 = ConvInteger<pads=[1, 0, 1, 1]>(x, V, A)",
    x=integers(u8, 1, 2, 3, 4),
    W=integers(u8, 4, 5),
    A=u8(7),
    B=integers(u8, 5),
    V=integers(u8, 3, 2, 2, 2),
)
case(
    "n_bits",
    f"""y = {MS}.MatMulNBits<K=24, N=3, bits=4, block_size=16>(x, W, S, Z)
    y2 = {MS}.MatMulNBits<K=24, N=3, bits=4, block_size=16>(x, W, S)""",
    x=f(4, 24),
    W=integers(u8, 3, 2, 8),
    S=f(6),
    Z=integers(u8, 3),
)

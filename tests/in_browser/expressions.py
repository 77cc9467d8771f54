"""Random uses of torch's operations, right and wrong, and what each of them does.

It runs on the real torch, and also on the imitation in Pyodide, so it imports no test code.
"""

import copy
import math
import random
import re
import warnings

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

# In a template: x and y are tensors of any dtype and layout, y often of x's shape. f and g are
# float32, m is a mask, i holds small indices, and w is a matrix that fits f. D is an axis, S a
# number, N a small integer, B a bool and T a dtype. Some draws do not fit, so that errors are met.
_UNARY = """exp exp2 expm1 log log2 log10 log1p sqrt rsqrt reciprocal sin cos tanh sigmoid erf
square abs relu sign floor ceil round trunc neg isnan isinf isfinite isneginf isposinf logical_not
bitwise_not nan_to_num clone contiguous detach t squeeze flatten tril triu nonzero float double
half long int bool byte char short cpu sum mean prod max min argmax argmin all any count_nonzero
var std norm tolist item numel dim size is_contiguous is_floating_point element_size unique argsort
diff bincount diag"""
_BINARY = """add sub mul div floor_divide remainder fmod pow eq ne lt le gt ge maximum minimum
logaddexp xlogy logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor clamp_min
clamp_max"""
_ALONG = "sum mean amax amin max min argmax argmin all any prod logsumexp"
_OTHERS = """
torch.dist(f, g + 1)
x.isclose(y); torch.allclose(x, y); torch.equal(x, y); torch.max(x, y)
torch.isin(i.contiguous(), i.max()); -x; ~x; abs(x); x.T; x.mT; bool(x); len(x); int(x); float(x)
list(x); S in x; reversed(x); x.add(y, alpha=S); x.div(y, rounding_mode='floor')
x.div(S, rounding_mode='trunc'); torch.pow(S, x); x.clamp(S); x.clamp(max=S); x.clamp(S, S)
x.clip(min=y); f.lerp(g, S); f.addcmul(g, g, value=S); f.addcdiv(g, g.abs() + 1)
torch.where(m, x, y); torch.where(m, x, S); torch.where(m, S, S); torch.where(x, f, g)
x.where(m, y); torch.where(m); torch.special.entr(x); torch.sqrt(S); x * np.sqrt(2)
np.float64(2) / x; x - x.max(D); torch.relu(nn.ReLU(x)); x.sum(axis=D, keepdims=B); x.sum((D, D))
x.sum(D, D); x.sum(dtype=T); x.sum(D, keep_dim=True); x.softmax(); x.sofmax(D); x.var(D)
x.var(D, unbiased=B, keepdim=B); x.std(D, correction=0); torch.var_mean(x, D); x.std(D, B)
x.norm(dim=D, keepdim=B); x.norm(1, D); torch.linalg.norm(x); torch.linalg.vector_norm(x, dim=D)
torch.linalg.matrix_norm(f); torch.aminmax(x.detach(), dim=D); x.count_nonzero(D); x.diff(dim=D)
x.softmax(D); x.log_softmax(D); x.softmax(dim=D, dtype=T); F.softmax(x); F.softmin(f, D)
x.cumsum(D); x.cumprod(D).detach(); f.cummax(D); f.sort(D, B)
x.sort(dim=D, descending=B, stable=True); f.topk(N, D); f.topk(N, largest=B)
x.argsort(dim=D, descending=B, stable=True); i.flatten().bincount(minlength=N); x.view(-1)
x.view(N, -1); x.view(x.shape[0], -1); x.view(*x.shape, 1); x.view(S, -1); x.reshape(-1, N)
x.reshape(x.shape[::-1]); x.view_as(y); x.reshape_as(y); x.flatten(D); x.flatten(D, D); x.size(D)
x.unflatten(D, (N, -1)); x.squeeze(D); x.unsqueeze(D); x.transpose(D, D); x.permute(D, D, D)
x.movedim(D, D); x.swapaxes(D, D); x.expand(N, *x.shape); x.expand(-1, N + 1, -1); x.expand_as(y)
x.narrow(D, N, N); x.select(D, N); x.split(N + 1, D); x.split([1, 2], dim=D); x.chunk(N + 1, D)
x.tensor_split([1, N + 1], D); torch.linalg.matrix_power(w @ w.T, N)
torch.linalg.matrix_norm(f.detach(), 2); F.binary_cross_entropy_with_logits(f, g.detach().sigmoid())
F.cross_entropy(w[0], i.max()); x.unbind(D); x.diagonal(); x.diagonal(N, -2, -1)
x.unfold(D, N + 1, 1); x.tril(N - 1); x.triu(N); torch.cat([x, y], D); torch.cat((x, y), dim=D)
torch.cat(x, y); torch.cat([x, [1]]); torch.cat([]); torch.stack([x, y], D)
torch.stack(t for t in [x]); torch.hstack([x, y]); torch.vstack([x, y]); x.repeat(N, 1, 2)
x.tile(2, N); x.repeat_interleave(N, D); x.repeat_interleave(2); x.roll(N, D); x.flip(D)
torch.flip(x, [D]); torch.block_diag(w, w.T); torch.meshgrid(w[0], w[:, 0], indexing='ij')
torch.cartesian_prod(w[0], w[:, 0]); f.sum_to_size(g.shape); torch.broadcast_tensors(x, y); x[N]
x[-N:]; x[::2]; x[::-1]; x[..., None]; x[:, N, ...]; x[None, ..., 1::2]; x[S]; x[:S]; x[m]; x[i]
x[:, i]; x[i, i]; x[0, :, i]; x[i, :, i]; x[..., [0, 1]]; x[[N, 0]]; x[f]; x[i.max()]; x[m, None]
x.gather(D, i); x.take_along_dim(i, D); x.scatter(D, i[..., :1], S); x.scatter_add(D, i, y)
x.scatter(-1, f.argsort(), y); x.index_select(D, i.flatten()); x.index_fill(D, i.flatten()[:1], S)
x.index_add(0, torch.zeros(len(x)).long(), y); x.index_put((i,), x.sum() * 0 + 1, accumulate=True)
x.masked_fill(m, S); x.masked_fill(m, -1e9); x.masked_fill(m, -math.inf); x.masked_fill(y, 0)
f.masked_fill(m, g.sum()); x.masked_select(m); x.masked_scatter(m, y); x.nonzero(as_tuple=True)
x @ y; f @ g.mT; f @ w; w[0] @ w.T; f @ w[:, 0]; torch.bmm(f, g.mT); f.mm(w); w[0].dot(w[-1])
torch.outer(w[0], w[:, 0]); torch.addmm(w[0], f, w, alpha=S)
torch.baddbmm(f @ f.mT, f, g.mT, beta=2); torch.cdist(f, g + 1)
torch.linalg.lstsq(w.detach().double(), w.detach().double()).solution
torch.einsum('...qd,...kd->...qk', f, g); torch.einsum('bqd,bkd->bkq', f, g)
torch.einsum('ij,jk', f, w); torch.einsum('bhqd,bhkd->bqhk', f, g)
torch.einsum('bqhd,bkhd->bhqk', f, g); torch.einsum('abc->cab', x)
torch.einsum('b s d, d v -> b s v', f, w)
torch.einsum('bsd,dv->vbs', f.repeat(1, 1, 2), w.repeat(2, 1)); torch.einsum('...i->...', f)
torch.einsum('i,j->ij', w[0], w[:, 0]); torch.einsum('bi,bi->b', [f, g])
torch.einsum('ab,bc->ad', f, w); x.to(T); x.to(y); x.type_as(y); x.to(y.device, T); x.type(T)
x.to(dtype=T, device='cpu'); x.numpy(); torch.tensor([S, S]); torch.tensor([[S], [S, S]])
torch.tensor([B, B], dtype=T); torch.tensor([x.sum(), y.sum()]); torch.tensor(x)
torch.as_tensor(x, dtype=T); torch.tensor(n for n in [1]); torch.tensor(range(N))
x.new_tensor([[N]]); torch.LongTensor([N, N]); torch.Tensor([N]); torch.from_numpy(np.arange(3.0))
torch.full((N, 2), S); torch.full(N, S); torch.full([2], S, dtype=T); torch.full_like(x, S)
x.new_full((N,), S); torch.zeros(N, S); torch.ones((N, 2), dtype=T); torch.zeros_like(x)
torch.ones_like(x, dtype=T); x.new_zeros(N, 2)
torch.ones(size=(N,), device=x.device, requires_grad=B); torch.empty(N).shape; torch.eye(N, dtype=T)
torch.arange(N); torch.arange(S); torch.arange(0, 7, 2, dtype=T); torch.arange(N, N, 0.5)
torch.linspace(0, S, N); torch.finfo(T).min; torch.iinfo(T).max; torch.promote_types(T, T)
torch.result_type(x, y); torch.matmul(f, w); f.mv(w[:, 0]); torch.tensordot(f, w, 1)
torch.tensordot(f, w, ([-1], [0])); torch.std_mean(x, D); torch.column_stack([x, y]); x << N; x >> i
x.bitwise_left_shift(N); x.bitwise_right_shift(N); x.new([N, 2]); torch.Tensor(2, N).shape
torch.einsum('ij,jk', x, w); torch.flip(x, 0); torch.reshape(x, -1); torch.reshape(x, (-1,))
F.softmax(f, axis=D); torch.softmax(f, axis=D); f.norm(axis=D); x.new_ones(N); x.new_empty(N).shape
torch.empty_like(x).shape; torch.rand_like(f.contiguous()); torch.zeros(20).uniform_(-1, 2)
torch.zeros(3, 7).normal_(1, 2); x.prod(); torch.rand(N, 3); torch.randn(N, 7)
torch.randn(N, 16, dtype=torch.double); torch.randint(4, 11, (N, 3)); torch.randperm(N + 3)
[torch.randn(3), torch.rand(2), torch.randn(1)]; torch.randn_like(f.contiguous())
torch.randn(5, generator=torch.Generator().manual_seed(N)); list(nn.Linear(N + 1, 6).parameters())
nn.init.xavier_uniform_(torch.empty(3, 4)); nn.Embedding(4, 5)(i); nn.LayerNorm(f.shape[-1])(f)
nn.Sequential(nn.Linear(len(w), 3), nn.GELU(), nn.Dropout().eval(), nn.Softmax(dim=D))(f)
F.linear(f, w.T, w[0]); F.linear(x, w); F.embedding(i, w); F.embedding(f, w); F.relu(x); F.gelu(x)
F.silu(f); F.gelu(f, approximate='tanh'); F.elu(f); F.leaky_relu(f); F.softplus(f); F.logsigmoid(f)
F.normalize(f, dim=D); F.layer_norm(f, f.shape[-1:], w[:, 0], w[:, -1], 0.1); F.layer_norm(f, N)
F.rms_norm(f, f.shape[-1:], eps=0.1); F.cosine_similarity(f, g, dim=D); F.one_hot(i, N + 1)
F.one_hot(x); F.pad(x, (N, 1), value=S); F.pad(f, (0, -1, N, 0))
F.cross_entropy(f, i[:, 0], label_smoothing=0.1, ignore_index=N); F.cross_entropy(f, g.softmax(1))
F.cross_entropy(f, i); F.nll_loss(f, i[:, 0], reduction='none')
F.kl_div(f, g.detach().exp(), reduction='batchmean'); F.mse_loss(f, g)
F.kl_div(f, g, reduction='none', log_target=True); F.dropout(f, 0.5, training=False)
F.dropout(f, 1.0); F.scaled_dot_product_attention(f, f * 2, f + 1, m[..., :1])
F.scaled_dot_product_attention(f, f, f, is_causal=B)
nn.utils.rnn.pad_sequence([x, x[:1]], batch_first=B, padding_value=N)
nn.utils.rnn.pad_sequence([[1], [2]]); copy.deepcopy(x.detach())
[d.contiguous() for d in torch.autograd.grad((f * g).sum(), [f, g])]
torch.autograd.grad(f.sum(), g); x.add_(y); x.mul_(S); x.div_(y); x.exp_(); x.relu_()
x.clamp_(min=S); x.masked_fill_(m, S); x.zero_(); x.fill_(S); x.copy_(y); x.tril_(); x.unsqueeze_(D)
x.transpose_(D, D); x.scatter_(D, i[..., :1], S); x.pow_(2); w.fill_diagonal_(S); x += y
x -= x.sum(-1, keepdim=True); x *= y; x /= S; x &= m; x **= 2; x //= 2; x += x.mT; x -= x[0]; x *= x
x = f.exp() ;; x /= x.sum(); x = f.exp() ;; x = x / x.sum(); x = f * 2 ;; x[0] += g[0] ;; x = x * x
x[0] = S; x[..., ::2] = y[..., ::2]; x[m] = S; x[m] = y[m]; x[:, 0] = [1]; x[0, :1] = y[0, :1]
x[i.max()] = y[0]; x[i.flatten()[:1]] = y[:1]; x[:, [0]] += 1; x[1:] = x[:-1]; x[m] *= 2
x[0] = y.detach(); x[torch.arange(len(x)), 0] = S
x = torch.zeros(f.shape) ;; x[..., 0::2] = f[..., 0::2].sin(); v = x[0] ;; x.mul_(3) ;; x = v * 2
x = f * 1 ;; x.view(-1)[0].mul_(g.sum()); x = f * 1 ;; x.chunk(2)[0].mul_(2)
x = f * 1 ;; x.data.mul_(2); x = torch.ones(2, requires_grad=True) ;; x += 1
x = torch.ones(2, requires_grad=True) ;; x[0] = 1; x = f.sin().sum() ;; x.backward()
x = f.sum() ;; x.backward(); x = (f.sum() * g).requires_grad
"""
TEMPLATES = [
    *(f"x.{name}()" for name in _UNARY.split()),
    *(f"x.{name}({other})" for name in _BINARY.split() for other in "yS"),
    *(f"x.{name}(D, keepdim=B)" for name in _ALONG.split()),
    *(
        f"{left} {sign} {right}"
        for sign in ["+", "-", "*", "/", "//", "%", "**", "==", "<", "&", "|"]
        for left, right in ["xy", "xS", "Sx"]
    ),
    *(text.replace(" ;; ", "\n") for text in re.split(r"(?<!;); |\n", _OTHERS.strip())),
]
_DTYPES = "float32 float32 float32 float32 int64 int64 bool float64 float16 int32".split()  # noqa: SIM905
_LETTERS = {
    "D": [-1, -1, -1, 0, 0, 1, 1, -2, 2, 3],
    "S": [2, 3, -1, 0, 1, 0.5, -1.5, 2.0],
    "N": [0, 1, 1, 2, 2, 3],
    "B": [True, False],
    "T": [f"torch.{name}" for name in _DTYPES],
}


def _tensor(rng, shape, kind):
    """Distinct numbers, stored in order, transposed, or as every second of a longer tensor."""
    layout, count = rng.choice(["plain", "plain", "transposed", "spaced"]), math.prod(shape)
    numbers = [(n - count // 3) / 4 for n in rng.sample(range(2 * count), count)]
    numbers = [n * 3 / max(3, *map(abs, numbers)) for n in numbers]
    if kind in ("bool", "index"):
        numbers = [rng.random() < 0.6 if kind == "bool" else rng.randrange(2) for _ in numbers]
    x = torch.tensor(numbers).to(getattr(torch, kind, torch.int64)).view(shape)
    if layout == "transposed" and len(shape) > 1:
        a, b = rng.sample(range(len(shape)), 2)
        return x.transpose(a, b).contiguous().transpose(a, b)
    return torch.stack([x, x], -1)[..., 0] if layout == "spaced" and shape else x


def _described(value):
    if isinstance(value, torch.Tensor):
        # Whether `view` can join each two neighbouring axes is what a layout means to a learner.
        joins = [_attempt(_join, value, a) is not Exception for a in range(value.dim() - 1)]
        form = [
            str(value.dtype),
            list(value.shape),
            joins,
            value.requires_grad and value.is_floating_point(),
        ]
        return {"form": form, "values": value.detach().double().flatten().tolist()}
    if isinstance(value, list | tuple):
        return [_described(item) for item in value]
    if isinstance(value, np.ndarray):
        return _described(value.tolist())
    return value if isinstance(value, int | float | None) else str(value)


def _join(x, a):
    return x.view(*x.shape[:a], x.shape[a] * x.shape[a + 1], *x.shape[a + 2 :])


def _attempt(function, *arguments):
    try:
        return function(*arguments)
    except Exception:
        return Exception


def _run(template, seed, changed):
    """The result and the gradients. Before the backward pass, `changed` is changed in place."""
    rng = random.Random(f"{template} {seed}")
    shape = [rng.choice([1, 2, 2, 3, 3, 4]) for _ in range(rng.choice([0, 1, 2, 2, 2, 3, 3, 3, 4]))]
    other = rng.choice([shape] * 5 + [shape[1:], [*shape[:-1], 1], [], [5]])
    first = rng.choice(_DTYPES)
    kinds = {"x": first, "y": rng.choice([first, rng.choice(_DTYPES)]), "m": "bool", "i": "index"}
    shapes = {"y": other, "g": other, "m": rng.choice([shape, other]), "w": [*shape[-1:], 3][:2]}
    code = re.sub(r"(?<![\w.])[DSNBT]\b", lambda l: f"({rng.choice(_LETTERS[l[0]])})", template)  # noqa: E741
    names = {"torch": torch, "nn": nn, "F": F, "np": np, "math": math, "copy": copy}
    leaves = []
    for name in sorted(set(re.findall(r"\b[xyfgmiw]\b", code))):
        names[name] = x = _tensor(rng, shapes.get(name, shape), kinds.get(name, "float32"))
        if x.dtype in (torch.float32, torch.float64):
            leaves.append(leaf := x.clone().requires_grad_())
            x.copy_(leaf)  # so that it has a history, and may be changed in place
    torch.manual_seed(seed)
    statement = bool(re.search(r"\n|[^=] [-+*/&]*= ", code))
    try:
        result = (exec if statement else eval)(code, names)
    except Exception as error:
        return {"code": code, "error": type(error).__name__, "message": str(error)}
    result = names["x"] if statement else result
    seen = {"code": code, "result": _described(result)}
    parts = result if isinstance(result, list | tuple) else [result]
    parts = [p for p in parts if isinstance(p, torch.Tensor) and p.is_floating_point()]
    if parts := [p for p in parts if p.requires_grad]:
        loss = sum((p * torch.arange(1, p.numel() + 1).view(p.shape)).sum() for p in parts)
        if isinstance(target := names.get(changed, changed == "result" and parts[0]), torch.Tensor):
            _attempt(lambda: target.detach().add_(0))
        failed = _attempt(loss.backward) is Exception
        seen["gradients"] = "refused" if failed else [_gradient(leaf) for leaf in leaves]
    return seen


def _gradient(leaf):
    return (torch.zeros_like(leaf) if leaf.grad is None else leaf.grad).flatten().tolist()


def outcomes(draws):
    """For each template, what happened at each draw. None is a gap in the imitation."""
    found = {template: [] for template in TEMPLATES}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for template in TEMPLATES:
            for seed in range(draws):
                changed = [None, None, "result", "x" if "x" in template else "f"][seed % 4]
                try:
                    found[template].append(_run(template, seed, changed))
                except BaseException as error:
                    if type(error).__name__ != "NotInBrowser":
                        raise
                    found[template].append(None)
    return found

"""PyTorch's tensors in direct calls, and kernels as its operators."""

import ctypes
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import accy
from support import ARGUMENT_TYPE, OUT_OF_RANGE, OVERLAP, SHAPE, USAGE, refuses, run_python

torch = pytest.importorskip("torch")


class WithoutExchange(torch.Tensor):
    """Goes the way of a tensor from before PyTorch had the C exchange API."""

    __dlpack_c_exchange_api__ = None


@pytest.fixture(params=[lambda it: it, lambda it: it.as_subclass(WithoutExchange)], ids=["exchange", "capsule"])
def wrap(request):
    return request.param


@pytest.fixture(scope="session")
def ops(kernels, affine_bundle):
    accy.torch.register(kernels, "tests")
    accy.torch.register(affine_bundle, "tests")
    accy.torch.register({"scaled_rows": kernels.kernel("test.rows", scaled=True)}, "tests")
    return torch.ops.tests


@pytest.mark.parametrize("name", ["bool", "int8", "int64", "uint8", "uint32", "float16", "bfloat16", "float64"])
def test_types_and_outputs(echo, wrap, name):
    data = torch.tensor([0, 1, 3, 0]).to(getattr(torch, name))
    copied, scalar = echo(data=wrap(data[1:]), value=1)
    assert (copied.dtype, copied.tolist()) == (data.dtype, data[1:].tolist())
    assert (scalar.dtype, scalar.shape, scalar.item()) == (data.dtype, (), 1)


def test_empty_and_strided(echo, affine, wrap):
    assert echo(data=wrap(torch.ones(0, 3)), value=0)[0].shape == (0,)
    y = torch.zeros(1)
    affine(y, in_=torch.ones(()), bias=wrap(torch.ones(0)))
    assert y.item() == 2
    for strided in (torch.ones(2, 3).T, torch.ones(1).expand(3)):
        with refuses(SHAPE, "'data' is strided"):
            echo(data=wrap(strided), value=0)


def test_a_gradient_is_never_dropped(affine, wrap):
    x = torch.ones(2, requires_grad=True)
    for name, tensor in (("in_", wrap(x)), ("y", wrap(2 * x)), ("in_", wrap(x[:])), ("in_", torch.nn.Parameter(x))):
        with refuses(ARGUMENT_TYPE, f"'{name.strip('_')}' requires a gradient"):
            affine(**{"y": torch.zeros(2), "in_": torch.ones(2), name: tensor})
    with refuses(ARGUMENT_TYPE, r"'a' must be a scalar .* \.item\(\)"):
        affine(torch.zeros(2), in_=torch.ones(2), a=x[0])
    with torch.no_grad():
        assert affine(torch.zeros(2), in_=wrap(x)).tolist() == [2, 2]


def test_lazy_negation_and_conjugation(echo, kernels, wrap):
    minus_ten = torch.tensor([10j]).conj().imag
    for data in (minus_ten, torch._neg_view(torch.tensor([10]))):
        with refuses(ARGUMENT_TYPE, "'data' is negated lazily"):
            echo(data=wrap(data), value=0)
        assert echo(data=data.resolve_neg(), value=0)[0].tolist() == [-10]
    with refuses(ARGUMENT_TYPE, "'points' is conjugated lazily"):
        kernels["test.records"](wrap(torch.tensor([1j]).conj()), bytes(16), origin=(0, 0), start=bytes(16))


@pytest.mark.parametrize(
    "mode", ["torch.inference_mode()", "torch.device('meta')", "torch._subclasses.FakeTensorMode()"]
)
def test_negation_and_gradients_are_seen_whatever_the_mode_of_the_first_call(bundles, mode):
    if not hasattr(torch.Tensor, "__dlpack_c_exchange_api__"):
        pytest.skip("with this PyTorch, the first call learns nothing from samples")
    source = f"""
        import sys, accy, torch
        echo, ten = accy.load(sys.argv[1])["test.echo"], torch.tensor([10j])
        plain, negated, copy, scalar = ten.imag, ten.conj().imag, torch.zeros(1), torch.zeros(())
        with {mode}:
            echo(copy, scalar, plain, value=0)
        for data in (negated, torch.ones(1, requires_grad=True)):
            try:
                echo(data=data, value=0)
            except accy.Error as error:
                print(copy.item(), error)
    """
    first, second = run_python(source, bundles / "python_kernels.accy").splitlines()
    assert first.startswith("10.0 test.echo: 'data' is negated")
    assert "'data' requires a gradient" in second


def test_a_view_whose_base_came_to_require_a_gradient(echo):
    base = torch.ones(2)
    view = base[1:]
    echo(data=view, value=0)
    base.requires_grad = True
    with refuses(ARGUMENT_TYPE, "'data' requires a gradient"):
        echo(data=view, value=0)


def test_a_write_raises_the_version(affine, wrap):
    weight, y, x = torch.ones(2, requires_grad=True), torch.ones(2), torch.ones(2)
    loss = (weight * y).sum()
    with refuses(OVERLAP, "'y'"):
        affine(wrap(y), in_=y)
    assert y._version == 0
    affine(wrap(y), in_=wrap(x))
    assert (y._version, x._version) == (1, 0)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        without_version = wrap(torch.ones(2))
        assert affine(without_version, wrap(torch.ones(2)), x) is None
        affine(wrap(y), in_=x)
    assert y._version == 2
    affine(without_version, in_=x)


def test_a_lazy_clone_is_not_written_through(affine):
    original = torch.zeros(2)
    affine(original._lazy_clone(), in_=torch.ones(2))
    assert original.tolist() == [0, 0]


def test_a_lazy_clone_is_read_in_place(affine):
    original = torch.ones(2)
    clone = original._lazy_clone()
    assert affine(torch.zeros(2), in_=clone).tolist() == [2, 2]
    assert torch._C._data_address(clone) == torch._C._data_address(original)


@pytest.mark.parametrize("was_passed_before", [False, True])
def test_another_thread_cannot_free_a_call_s_storage(kernels, wrap, was_passed_before):
    handshake, flags = kernels["test.handshake"], wrap(torch.tensor([0, 1], dtype=torch.int32)).detach()
    flags.data = flags.clone()  # so that no view's base has its storage
    if was_passed_before:
        handshake(flags)
    flags.zero_()
    memory = (ctypes.c_int * 2).from_address(flags.data_ptr())
    with ThreadPoolExecutor() as pool:
        call = pool.submit(handshake, flags)
        while memory[0] == 0 and not call.done():
            time.sleep(0.001)
        storage = torch.multiprocessing.reductions.StorageWeakRef(flags.untyped_storage())
        flags.data = torch.zeros(2, dtype=torch.int32)
        was_freed = storage.expired()
        memory[1] = 1
        call.result()
    assert (was_freed, storage.expired()) == (False, True)


@pytest.mark.parametrize("storage_bytes", [0, 4, 19_999])
def test_a_view_of_a_shrunken_storage(affine, wrap, storage_bytes):
    base = torch.ones(5000)
    view, empty = wrap(base[-2:]), wrap(base[5000:])
    base.untyped_storage().resize_(storage_bytes)
    for name in ("y", "in_"):
        with refuses(ARGUMENT_TYPE, f"'{name.strip('_')}' needs 20000 bytes of its storage, .* only {storage_bytes};"):
            affine(**{"y": torch.zeros(2), "in_": torch.ones(2), name: view})
    assert affine(torch.zeros(0), in_=empty).tolist() == []
    base.untyped_storage().resize_(20_000)
    assert affine(torch.zeros(2), in_=view.fill_(3)).tolist() == [6, 6]


def test_outputs_are_aligned(kernels):
    steps = torch.zeros(3, 16, dtype=torch.uint8)
    outputs = [kernels["test.records"](steps=steps, origin=(1, 2), start=bytes(16)) for _ in range(20)]
    assert {(it.data_ptr() % 256, it.storage_offset()) for it in outputs} == {(0, 0)}
    assert [it.tolist() for it in outputs] == [[[1, 2]] * 3] * 20


def test_tensors_whose_values_are_not_in_memory(affine):
    ones = torch.ones(2)
    fake = torch._subclasses.FakeTensorMode().from_tensor(torch.ones(5000))[-2:]
    for bias in (ones.to_sparse(), ones.to("meta"), torch._efficientzerotensor(2), fake):
        with refuses(ARGUMENT_TYPE, "'bias' "):
            affine(torch.zeros(2), in_=ones, bias=bias)
    with refuses(ARGUMENT_TYPE, "'in' "):
        torch.vmap(lambda row: affine(torch.zeros(2), in_=row))(torch.ones(3, 2))


def test_schemas_mark_exactly_what_is_written(ops):
    assert str(ops.test_affine.default._schema) == (
        "tests::test_affine(Tensor(a0!) y, Tensor(a1!) products, Tensor in_, Tensor? bias=None, "
        "Scalar? n=None, Scalar? bias_count=None, Scalar? a=None) -> ()"
    )
    assert str(ops.test_affine.new._schema) == (
        "tests::test_affine.new(Tensor(a0!) y, Tensor in_, Tensor? bias=None, *, "
        "Scalar? n=None, Scalar? bias_count=None, Scalar? a=None) -> Tensor"
    )


def test_operators(ops):
    assert ops.test_echo.new(torch.tensor([1]), value=(1 << 62) + 1)[1].item() == (1 << 62) + 1
    assert ops.echo_f64.new(torch.ones(1).double(), value=0.1)[1].item() == 0.1
    assert ops.scaled_rows(torch.ones(1, 3), scale=2).tolist() == [[6, 1]]
    with refuses(OUT_OF_RANGE, "'value' is 256"):
        ops.echo_u8.new(torch.ones(1, dtype=torch.uint8), value=256)
    with refuses(ARGUMENT_TYPE, "'table' requires a gradient"):
        ops.test_rows.new(torch.ones(1, 3, requires_grad=True))


def test_opcheck(ops):
    x, step = torch.arange(6.0), torch.zeros(16, dtype=torch.uint8)
    cases = [
        (ops.test_affine.default, (torch.ones(6), torch.zeros(6), x, torch.ones(2)), {"a": 3.0}),
        (ops.test_affine.new, (torch.ones(6), x), {}),
        (ops.test_echo.new, (x.long(),), {"value": 5}),
        (ops.test_rows.new, (x,), {"columns": 3}),
        (ops.test_records.new, (torch.zeros(3, 16, dtype=torch.uint8),), {"origin": [1.0, 2.0], "start": step}),
    ]
    for operator, args, kwargs in cases:
        assert set(torch.library.opcheck(operator, args, kwargs).values()) == {"SUCCESS"}


@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
def test_compiled_code_sees_each_write(ops, backend):
    def model(state, x):
        y, products = state[1:], torch.empty_like(x)
        before = y.clone()
        ops.test_affine(y, products, x, a=3)
        return before, products, ops.test_affine.new(y, products, a=0.5), y + 1

    compiled = torch.compile(model, backend=backend, fullgraph=True, dynamic=False)
    state, x = torch.ones(3), torch.tensor([1.0, 2.0])
    assert [it.tolist() for it in compiled(state, x)] == [[1, 1], [3, 6], [1.5, 3], [206.5, 211]]
    assert state.tolist() == [1, 205.5, 210]


def test_dynamic_shapes(ops):
    graphs = []

    def in_place(table):
        summary = table.new_empty(table.shape[0], 2)
        ops.test_rows(summary, table)
        return summary

    counted = torch.compile(in_place, backend=lambda graph, _: graphs.append(graph) or graph, dynamic=True)
    allocating = torch.compile(lambda it: ops.test_rows.new(it), backend="aot_eager", dynamic=True, fullgraph=True)
    for rows in (3, 4):
        table = torch.ones(rows, 5)
        assert counted(table).tolist() == allocating(table).tolist() == [[5, 1]] * rows
    assert len(graphs) == 1


def test_a_written_view_keeps_its_place_under_dynamic_shapes(ops):
    def third_summary(table):
        summaries = table.new_zeros(3, table.shape[0], 2)
        ops.test_rows(summaries[2], table)
        return summaries

    compiled = torch.compile(third_summary, dynamic=True, fullgraph=True)
    for rows in (4, 6):
        assert compiled(torch.ones(rows, 5)).tolist() == [[[0, 0]] * rows] * 2 + [[[5, 1]] * rows]


def test_compiled_code_drops_no_gradient(ops):
    def in_place(x):
        products = torch.empty(2)
        ops.test_affine(torch.zeros(2), products, x)
        return products + x

    for model in (in_place, lambda x: ops.test_affine.new(torch.zeros(2), x) + x):
        with pytest.raises(Exception, match=r"'in_?' requires a gradient"):
            torch.compile(model, backend="aot_eager")(torch.ones(2, requires_grad=True))


@pytest.fixture(params=["default", "new"])
def doubled(request, ops):
    def in_place(x):
        products = torch.empty_like(x)
        ops.test_affine(torch.zeros(2), products, x)
        return products

    return in_place if request.param == "default" else lambda x: ops.test_affine.new(torch.zeros(2), x)


def test_torch_func_drops_no_derivative(doubled):
    func, x = torch.func, torch.ones(2)
    for transform in (func.grad, func.jacrev, func.jacfwd, func.hessian):
        with refuses(ARGUMENT_TYPE, "'in_' (requires a gradient|has a forward-mode tangent)"):
            transform(lambda it: (doubled(it) + it).sum())(x)
    # The derivative is that of the outer transform alone.
    with refuses(ARGUMENT_TYPE, "'in_' has a forward-mode tangent"):
        func.jvp(lambda outer: func.grad(lambda it: (doubled(outer) * it).sum())(x), (x,), (x,))
    for transform in (func.grad, func.jacfwd):
        assert transform(lambda it: (doubled(it.detach()) * it).sum())(x).tolist() == [2, 2]


def test_a_tangent_is_never_dropped(affine, doubled, wrap):
    forward_ad = torch.autograd.forward_ad
    with forward_ad.dual_level(), torch.no_grad():
        dual = forward_ad.make_dual(torch.ones(2), torch.ones(2))
        for call in (doubled, lambda x: affine(torch.zeros(2), in_=x), lambda y: affine(y, in_=torch.ones(2))):
            for tensor in (wrap(dual), dual[:]):
                with refuses(ARGUMENT_TYPE, "has a forward-mode tangent"):
                    call(tensor)
            assert call(torch.ones(3)[1:]).tolist() == [2, 2]


def test_a_function_of_one_s_own_has_both_derivatives(doubled):
    class Doubled(torch.autograd.Function):
        forward = staticmethod(doubled)
        setup_context = staticmethod(lambda *_: None)
        backward = jvp = staticmethod(lambda _, it: 2 * it)

    x, forward_ad = torch.ones(2), torch.autograd.forward_ad
    assert torch.func.grad(lambda it: Doubled.apply(it).sum())(x).tolist() == [2, 2]
    assert torch.func.jvp(Doubled.apply, (x,), (x,))[1].tolist() == [2, 2]
    with forward_ad.dual_level():
        assert forward_ad.unpack_dual(Doubled.apply(forward_ad.make_dual(x, x))).tangent.tolist() == [2, 2]


def test_the_compile_cache_s_key_follows_the_kernel(bundles, affine, tmp_path):
    def tag_of(kernel):
        accy.torch.register({"changing": kernel}, "cached")
        with torch.compiler.config.patch(cache_key_tag="mine"), torch._subclasses.FakeTensorMode():
            torch.ops.cached.changing(torch.empty(2), torch.empty(2), torch.empty(2))
            tag = torch.compiler.config.cache_key_tag
        accy.torch._libraries.pop()._destroy()
        return tag

    def echo(**parameters):
        return accy.load(bundles / "python_kernels.accy").kernel("test.echo", **parameters)

    # Only an output's shape differs, which the schema does not show.
    family = shutil.copytree(Path(__file__).parent / "families/echo", tmp_path / "echo") / "family.yaml"
    family.write_text(family.read_text().replace("shape: []", "shape: [1]"))
    manifest = {"families": tmp_path, "instances": [{"family": "test.echo", "dtype": "f32"}]}
    rebuilt = accy.build(manifest, architectures="cpu", options="--cpu-levels=baseline")["test.echo"]
    tags = [tag_of(it) for it in (echo(), echo(dtype="f32"), rebuilt, affine)]
    assert len(set(tags)) == len(tags)
    assert tag_of(echo()) == tags[0]
    assert tags[0].startswith("mine")


def test_a_gradient_of_one_s_own(kernels):
    accy.torch.register({"rows": kernels["test.rows"]}, "differentiable")

    def backward(_, gradient):
        return gradient[:, :1] + gradient[:, 1:] * torch.tensor([1.0, 0.0, 0.0])

    torch.library.register_autograd(torch.ops.differentiable.rows.new, backward)
    loss = lambda table: torch.ops.differentiable.rows.new(table).sum()  # noqa: E731
    for function in (loss, torch.compile(loss, backend="aot_eager", fullgraph=True)):
        table = torch.ones(2, 3, requires_grad=True)
        function(table).backward()
        assert table.grad.tolist() == [[2, 1, 1]] * 2
    with refuses(ARGUMENT_TYPE, "'table' has a forward-mode tangent"):
        torch.func.jacfwd(loss)(torch.ones(2, 3))


def test_a_direct_call_in_compiled_code_runs_outside_the_graph(affine):
    compiled = torch.compile(lambda x: affine(torch.zeros(2), in_=x + 1) + 1, backend="aot_eager")
    assert compiled(torch.ones(2)).tolist() == [5, 5]


def test_names_that_will_not_do(ops, echo):
    with refuses(USAGE, "torch.ops.tests.test_echo, but that name is taken"):
        accy.torch.register({"test.echo": echo}, "tests")
    with refuses(USAGE, "that name is taken"):
        accy.torch.register({"a.b": echo, "a_b": echo}, "others")
    with refuses(USAGE, "must be an identifier"):
        accy.torch.register({}, "a.b")


def test_the_gpu_check_s_case_passes_on_the_cpu():
    import torch_check

    torch_check.check(accy.load(os.environ["ACCY_TEST_COMMANDS_BUNDLE"]), torch.device("cpu"))

"""usage: torch_check.py BUNDLE

PyTorch's case of scripts/gpu-check: real tensors, streams and graphs. BUNDLE is tests/gpu_check/kernels.yaml's.
"""

import sys

import torch

import accy

COUNT = 1 << 20


def random_terms(device):
    return torch.randint(1000, (COUNT,), dtype=torch.int32, device=device)


def is_scan(sums, terms):
    return torch.equal(sums.view(torch.int32), terms.cumsum(0, dtype=torch.int32))


def check_streams(scan, device):
    """Each stream is kept busy, so a launch on any other would run before its terms are written."""
    results = []
    for stream in (torch.cuda.Stream(device), torch.cuda.Stream(device)):
        with torch.cuda.stream(stream):
            scan(data=random_terms(device).view(torch.uint32))  # allocates the stream's workspace
            torch.cuda._sleep(100_000_000)
            terms = random_terms(device)
            results.append((scan(data=terms.view(torch.uint32)), terms))
    torch.cuda.synchronize(device)
    assert all(is_scan(*it) for it in results)


def check_graph(scan, device):
    terms, graph = random_terms(device), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        sums = scan(data=terms.view(torch.uint32))
    terms.copy_(random_terms(device))
    graph.replay()
    assert is_scan(sums, terms)


def check_chain(scan, device):
    """Calls overlap the kernel before them. Here each reads what that one wrote, and writes what it read."""

    def chain(first, second, step):
        for turn in range(50):
            if turn % 7 == 0:
                second.zero_()
            step(second, first)
            if turn % 3 == 0:
                second.add_(1)
            if turn % 5 == 0:
                first.copy_(second)  # no kernel, but a memcpy
            step(first, second)

    def by_accy(sums, terms):
        scan(sums.view(torch.uint32), terms.view(torch.uint32))

    for count in (1000, 100_000, 5_000_000):
        terms = torch.randint(1000, (count,), dtype=torch.int32, device=device)
        expected, direct, captured, spare = (terms.clone() for _ in range(4))
        chain(expected, spare, lambda sums, it: torch.cumsum(it, 0, dtype=torch.int32, out=sums))
        torch.cuda._sleep(100_000_000)  # so that all are queued before any runs
        chain(direct, spare, by_accy)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            chain(captured, spare, by_accy)
        graph.replay()
        assert torch.equal(direct, expected)
        assert torch.equal(captured, expected)


def check(kernels, device):
    torch.manual_seed(0)
    scan, terms = kernels["scan.prefix_sum"], random_terms(device)
    sums = scan(data=terms.view(torch.uint32))
    assert sums.device == device
    assert is_scan(sums, terms)

    accy.torch.register(kernels, "check")
    operator = torch.ops.check.scan_prefix_sum.new
    compiled = torch.compile(lambda it: operator((it + 1).view(torch.uint32)), backend="aot_eager", fullgraph=True)
    assert is_scan(compiled(terms), terms + 1)

    if device.type == "cuda":
        check_streams(scan, device)
        check_graph(scan, device)
        check_chain(scan, device)


if __name__ == "__main__":
    check(accy.load(sys.argv[1]), torch.device("cuda", 0))
    print(f"PyTorch {torch.__version__} passed on {torch.cuda.get_device_name(0)}")

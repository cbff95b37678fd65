"""Importing this defines torch.ops.leaky.relu, for torch.compile."""

import accy.torch
from leaky import kernels

accy.torch.register({"relu": kernels["leaky.relu"]}, "leaky")

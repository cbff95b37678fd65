family: linked.settings
arguments: [{name: y, out: i32, shape: [1]}]
source: settings.cu
steps: [{kernel: report, grid: [1], block: [1]}]

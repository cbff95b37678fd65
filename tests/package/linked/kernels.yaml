architectures: [emulator]
families: [.]
instances: [{family: linked.settings}]

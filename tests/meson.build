shared_module(
  'shim',
  'support/shim.c',
  dependencies: [opencl.partial_dependency(compile_args: true), dependency('dl')],
  override_options: ['b_sanitize=none', 'b_lto=false'],
  build_by_default: false,
)

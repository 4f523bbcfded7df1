preloads = []
foreach name : ['fake_gpu', 'sources']
  preloads += shared_module(
    name,
    'shim' / name + '.c',
    dependencies: [opencl.partial_dependency(compile_args: true), dependency('dl')],
    c_args: '-fplt',
    override_options: ['b_sanitize=none', 'b_lto=false'],
    build_by_default: false,
  )
endforeach

# What the tests of `kiln capture` run.
application = executable(
  'application',
  files('application/host.c', 'application/main.c', 'application/memory.c', 'application/programs.c', 'application/schedules.c'),
  dependencies: [opencl, dependency('threads')],
  build_by_default: false,
)

shared_module(
  'shim',
  files(
    'shim/counts.c',
    'shim/delays.c',
    'shim/device.c',
    'shim/external.c',
    'shim/sharing.c',
    'shim/window.c',
  ),
  dependencies: [opencl.partial_dependency(compile_args: true), dependency('dl')],
  c_args: '-fplt', # Binds lazily: PoCL's linker inherits the preload, and has no OpenCL or GLFW.
  link_depends: [preloads, application], # So that one target builds them all.
  override_options: ['b_sanitize=none', 'b_lto=false'],
  build_by_default: false,
)

# What `scripts/bench` holds Kiln against.
executable('plain', 'bench/plain.c', dependencies: opencl, build_by_default: false)
executable('plain_events', 'bench/plain_events.c', dependencies: opencl, build_by_default: false)
x11 = dependency('x11', required: false)
if x11.found()
  executable('stopwatch', 'bench/stopwatch.c', dependencies: x11, build_by_default: false)
  executable(
    'plain_frame',
    'bench/plain_frame.c',
    dependencies: [opencl, dependency('epoxy'), dependency('glfw3')],
    build_by_default: false,
  )
endif
if meson.get_compiler('c').has_header('vkFFT.h')
  executable(
    'plain_fft',
    'bench/plain_fft.c',
    dependencies: [opencl, meson.get_compiler('c').find_library('m')],
    override_options: ['optimization=0'], # The header has 1.5 MB of code that writes kernels.
    build_by_default: false,
  )
endif

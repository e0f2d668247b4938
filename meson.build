project('icsel', 'c', meson_version: '>=1.1')

py = import('python').find_installation(pure: false)
cc = meson.get_compiler('c')
checked = get_option('sanitize').to_string('True', 'False')

# Directives go here because a header in the .pyx would not reach the files that it cimports.
engine_source = custom_target(
  input: 'src/icsel/_core.pyx',
  output: '_core.c',
  depfile: '_core.c.dep',
  command: [
    py, '-m', 'cython', '-3', '--depfile', '--module-name', 'icsel._core',
    '-X', f'boundscheck=@checked@,initializedcheck=@checked@',
    '-X', 'wraparound=False,cdivision=True,auto_pickle=False',
    '@INPUT@', '-o', '@OUTPUT@',
  ],
)

numpy_include = run_command(
  py, '-c', 'import numpy; print(numpy.get_include())',
  check: true,
).stdout().strip()
c_args = ['-I' + numpy_include, '-DNPY_NO_DEPRECATED_API=NPY_1_7_API_VERSION']
# These let sqrt and comparisons vectorise. Unlike -ffast-math, they change no value.
c_args += cc.get_supported_arguments('-fno-math-errno', '-fno-trapping-math')

sanitizers = []
if get_option('sanitize')
  sanitizers = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all']
  c_args += sanitizers + ['-O1', '-g1', '-fno-omit-frame-pointer']
endif

# The same C is compiled once for each instruction set; icsel._engine picks one at import.
# The processor check needs GCC's or Clang's runtime, which Windows builds do not link.
builds = {'_core': []}
if (
  get_option('vector_builds')
  and host_machine.cpu_family() == 'x86_64'
  and host_machine.system() != 'windows'
)
  avx2 = ['-mavx2', '-mfma']
  builds += {
    '_core_avx2': avx2,
    '_core_avx512': avx2 + ['-mavx512f', '-mavx512dq', '-mavx512vl', '-mavx512bw'],
  }
  c_args += '-DICSEL_HAS_VECTOR_BUILDS'
endif

foreach name, instructions : builds
  py.extension_module(
    name,
    engine_source,
    c_args: c_args + instructions + (name == '_core' ? [] : f'-DPyInit__core=PyInit_@name@'),
    link_args: sanitizers,
    include_directories: ['src/icsel', 'src/icsel/_kernels'],
    dependencies: cc.find_library('m', required: false),
    subdir: 'icsel',
    install: true,
  )
endforeach

install_subdir(
  'src/icsel',
  install_dir: py.get_install_dir(),
  exclude_directories: ['_kernels', '__pycache__'],
  exclude_files: ['_core.pyx'],
)

# `cpack` in the build folder makes a Debian package.
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Heddle project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION electronics)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "\
Heddle turns a short TOML file into a SIMT GPU core in Verilog, compiles OpenCL C
and HSAIL for it, and runs them on that Verilog while it checks every instruction.")

# dpkg-shlibdeps adds the shared libraries to the tools that Heddle starts.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-19, verilator (>= 5.006), g++, libfmt-dev, zlib1g-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libsystemc-dev, liblz4-dev, hsail-tools")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, gtkwave, jq, yosys, pocl-opencl-icd")
include(CPack)

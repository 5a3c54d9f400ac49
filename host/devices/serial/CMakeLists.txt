find_package(ZLIB REQUIRED)

heddle_library(heddle_serial USES heddle_driver ZLIB::ZLIB)

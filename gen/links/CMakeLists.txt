heddle_library(heddle_links USES heddle_hdl heddle_isa)

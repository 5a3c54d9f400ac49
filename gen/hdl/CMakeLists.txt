heddle_library(heddle_hdl)

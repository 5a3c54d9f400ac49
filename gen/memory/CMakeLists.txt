heddle_library(heddle_memory USES heddle_links)

# Tests link policies of their own in place of caws.
heddle_library(heddle_policies USES heddle_links ALONE caws.cpp)

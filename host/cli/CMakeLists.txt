add_subdirectory(arguments)

pkg_check_modules(BASE_LIBS REQUIRED IMPORTED_TARGET yaml-0.1 libxxhash jansson)
tidemark_library(base PkgConfig::BASE_LIBS m)

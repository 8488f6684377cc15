pkg_check_modules(NET_LIBS REQUIRED IMPORTED_TARGET libevent libevent_openssl openssl libcurl>=7.77)
tidemark_library(net base PkgConfig::NET_LIBS)

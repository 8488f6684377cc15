pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)
tidemark_library(engine base PkgConfig::PCRE2)

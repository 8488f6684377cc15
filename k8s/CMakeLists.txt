# resolv has libc's base64 decoder.
tidemark_library(k8s engine net resolv)

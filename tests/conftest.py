import signal

# A shell's background job ignores Ctrl-C, and so would every run that a test tries to interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

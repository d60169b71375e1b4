"""The compilers turn traced nodes and the runtime into machine code. They know no audio."""

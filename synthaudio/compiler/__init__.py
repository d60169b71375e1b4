"""This package turns Python into machine code: node graphs by tracing, the runtime by syntax."""

"""Users' motion models, objectives and compressors, as parts of the step.

Each part hands a user's function its arguments in the user's units, and checks its result. The
part is the same whether the function is compiled, batched or plain Python: see `core.custom`.
"""

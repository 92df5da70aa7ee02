"""A purchase, from its draft to one purchase order. The process itself is procurement.yaml."""

from pathlib import Path

from nightclerk.machines import state_machine
from nodes import procurement
from nodes.procurement import Input, Output, State

graph = state_machine(
    Path(__file__).with_suffix(".yaml"), State, actions=procurement, input_schema=Input, output_schema=Output
)

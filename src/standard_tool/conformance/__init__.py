"""The suite that every bridge passes. It owns the cases; a bridge brings the models."""

from standard_tool.conformance._cases import CASES
from standard_tool.conformance._models import check_guest
from standard_tool.conformance._suite import Suite

__all__ = ["CASES", "Suite", "check_guest"]

"""The suite that every bridge passes. It owns the cases; a bridge brings the models."""

from standard_tool.conformance._audit import audit_schema as audit_schema, audit_tool as audit_tool
from standard_tool.conformance._cases import CASES
from standard_tool.conformance._findings import Finding as Finding
from standard_tool.conformance._models import check_guest
from standard_tool.conformance._suite import Suite, run_all as run_all

__all__ = ["CASES", "Suite", "check_guest"]

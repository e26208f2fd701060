"""Invoices for a wholesale stationer."""

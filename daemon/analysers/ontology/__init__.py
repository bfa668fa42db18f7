"""Ontologies: the built-in upper one, a project's lower ones, and which class fits a finding."""

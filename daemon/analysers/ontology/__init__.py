"""Ontologies: the built-in upper one, a project's lower ones, and which class fits a finding."""

from loregraph.daemon.analysers.ontology.loading import load_ontologies

__all__ = ["load_ontologies"]

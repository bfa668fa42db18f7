version: 1
description: Analyses the commits and chats since the checkpoint.
steps:
  - agent: git_history
  - agent: vibe_history
  - agent: code_graph
  - agent: content_validation
  - agent: semantic_analysis
    needs: [git_history, vibe_history, code_graph]
  - agent: quality_assurance
    needs: [semantic_analysis]
  - agent: deduplication
    needs: [quality_assurance, content_validation]
  - agent: ontology_classification
    needs: [deduplication]
  - agent: observation_generation
    needs: [deduplication]
  - agent: documentation_linker
    needs: [deduplication]
  - agent: web_search
    needs: [deduplication]
    optional: true
  - agent: insight_generation
    needs: [ontology_classification, observation_generation, documentation_linker, web_search]
  - agent: persistence
    needs: [insight_generation]

"""What a change puts at risk of all that the project has learnt."""

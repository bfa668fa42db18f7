"""Have we met this problem or question, and what came of it?"""

"""Evaluation by workers.

dispatch.py cuts batches into the tasks of tasks.py, asynchronous.py makes one of each trial, and
crew.py keeps track of those that are out. processes.py carries them to natevo's own workers, and
pools.py to the user's. failure.py brings exceptions back, and streams.py keeps the workers' noise
apart.
"""

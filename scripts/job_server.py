"""Fork a process for each of a run's jobs.

Argument: the descriptor of the socket that their scripts connect to.
"""

from opgate.pipeline import server

server.main()

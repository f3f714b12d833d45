"""Heavy work, which the process that stores answers leaves to a worker process.

A stored job is a row of the table of jobs, and puts its result in the database: any replica's
worker may do it (`running`). A call is work that a request waits for, on that server's own files
(`delegating`).
"""

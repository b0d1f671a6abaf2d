"""What the commands say. It all goes to standard error, because standard output may carry video."""

import click


def say(message: str) -> None:
    click.echo(message, err=True)


def complain(problem: str | BaseException) -> None:
    say(f"framefill: {describe(problem)}")


def describe(problem: str | BaseException) -> str:
    if isinstance(problem, OSError) and problem.strerror:
        return f"{problem.filename}: {problem.strerror}" if problem.filename else problem.strerror
    return "not enough memory: try fewer --workers" if isinstance(problem, MemoryError) else str(problem)

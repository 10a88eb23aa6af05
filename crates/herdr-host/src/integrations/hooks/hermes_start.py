def step_aside() -> None:
    """Leaves the path as it was, for Hermes's tools and for the file that this one hides."""
    here = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != here]
    rest = [entry for entry in os.environ.pop("PYTHONPATH", "").split(":") if entry != here]
    if any(rest):
        os.environ["PYTHONPATH"] = ":".join(rest)
    own = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError:
        sys.modules["sitecustomize"] = own


start()
step_aside()

from tests.faces.fake_cuda import cuda  # noqa: F401

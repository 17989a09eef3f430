"""The attribute cpu_features. The tools know the features' names, and refuse others."""

DEFAULT_CPU_FEATURES = ["avx2"]

def cpu_features_text(features):
    """Checks the attribute's form.

    Args:
      features: Its value.

    Returns:
      The list as the tools take it.
    """
    if type(features) != "list":
        fail('cpu_features must be a plain list, such as ["avx2", "avx512", "dotprod"]; other architectures\' features cost nothing')
    for feature in features:
        if not feature.replace("_", "").replace("-", "").isalnum():
            fail('cpu_features has %r, which is not a name such as "avx512"' % feature)
    return ",".join(features) or "none"

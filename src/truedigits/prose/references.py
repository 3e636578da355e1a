"""The works that several kinds cite, as BibTeX entries."""

from __future__ import annotations


def article(key: str, author: str, title: str, journal: str, where: str) -> str:
    """A BibTeX entry. `where` is `year volume pages`."""
    year, volume, pages = where.split()
    fields = {"author": author, "title": f"{{{title}}}", "journal": journal}
    fields |= {"year": year, "volume": volume, "pages": pages.replace("-", "--")}
    body = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
    return f"@article{{{key},\n{body}}}"


_JASA = "Journal of the American Statistical Association"
_MEDICINE = "Statistics in Medicine"

STUDENT = article(
    "student1908", "Student", "The Probable Error of a Mean", "Biometrika", "1908 6 1-25"
)
WELCH = article(
    "welch1947",
    "Welch, B. L.",
    "The Generalization of `Student's' Problem when Several Different Population Variances "
    "Are Involved",
    "Biometrika",
    "1947 34 28-35",
)
SATTERTHWAITE = article(
    "satterthwaite1946",
    "Satterthwaite, F. E.",
    "An Approximate Distribution of Estimates of Variance Components",
    "Biometrics Bulletin",
    "1946 2 110-114",
)
WILSON = article(
    "wilson1927",
    "Wilson, Edwin B.",
    "Probable Inference, the Law of Succession, and Statistical Inference",
    _JASA,
    "1927 22 209-212",
)
BROWN = article(
    "brown2001",
    "Brown, Lawrence D. and Cai, T. Tony and DasGupta, Anirban",
    "Interval Estimation for a Binomial Proportion",
    "Statistical Science",
    "2001 16 101-133",
)
CLOPPER = article(
    "clopper1934",
    "Clopper, C. J. and Pearson, E. S.",
    "The Use of Confidence or Fiducial Limits Illustrated in the Case of the Binomial",
    "Biometrika",
    "1934 26 404-413",
)
TANGO = article(
    "tango1998",
    "Tango, Toshiro",
    "Equivalence Test and Confidence Interval for the Difference in Proportions for the "
    "Paired-Sample Design",
    _MEDICINE,
    "1998 17 891-908",
)
MCNEMAR = article(
    "mcnemar1947",
    "McNemar, Quinn",
    "Note on the Sampling Error of the Difference between Correlated Proportions or Percentages",
    "Psychometrika",
    "1947 12 153-157",
)
MIETTINEN = article(
    "miettinen1985",
    "Miettinen, Olli and Nurminen, Markku",
    "Comparative Analysis of Two Rates",
    _MEDICINE,
    "1985 4 213-226",
)
BELL = article(
    "bell2002",
    "Bell, Robert M. and McCaffrey, Daniel F.",
    "Bias Reduction in Standard Errors for Linear Regression with Multi-Stage Samples",
    "Survey Methodology",
    "2002 28 169-181",
)
HOLM = article(
    "holm1979",
    "Holm, Sture",
    "A Simple Sequentially Rejective Multiple Test Procedure",
    "Scandinavian Journal of Statistics",
    "1979 6 65-70",
)
EFRON = article(
    "efron1987", "Efron, Bradley", "Better Bootstrap Confidence Intervals", _JASA, "1987 82 171-185"
)
WILCOXON = article(
    "wilcoxon1945",
    "Wilcoxon, Frank",
    "Individual Comparisons by Ranking Methods",
    "Biometrics Bulletin",
    "1945 1 80-83",
)
MANN_WHITNEY = article(
    "mann1947",
    "Mann, H. B. and Whitney, D. R.",
    "On a Test of Whether One of Two Random Variables Is Stochastically Larger than the Other",
    "The Annals of Mathematical Statistics",
    "1947 18 50-60",
)

HEDGES = article(
    "hedges1981",
    "Hedges, Larry V.",
    "Distribution Theory for Glass's Estimator of Effect Size and Related Estimators",
    "Journal of Educational Statistics",
    "1981 6 107-128",
)

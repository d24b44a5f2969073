"""The accuracies printed in the two papers of Clinchant, Csurka and Chidlovskii (ACL 2016), under our tasks' names."""

Figures = dict[str, tuple[float, ...]]

# "Transductive Adaptation of Black Box Predictions", Table 1: MDA*, the black box, TPA, TPAe.
BLACK_BOX_REVIEWS: Figures = {
    "dvd-books": (84.59, 81.36, 82.61, 83.19),
    "electronics-books": (78.07, 73.87, 75.93, 79.95),
    "kitchen-books": (78.75, 73.50, 75.02, 78.39),
    "books-dvd": (85.07, 82.54, 83.56, 84.32),
    "electronics-dvd": (79.99, 76.46, 77.67, 81.60),
    "kitchen-dvd": (80.76, 77.58, 79.16, 81.92),
    "books-electronics": (80.32, 76.44, 78.54, 81.81),
    "dvd-electronics": (83.70, 78.65, 80.75, 82.89),
    "kitchen-electronics": (89.05, 87.55, 88.38, 88.50),
    "books-kitchen": (84.00, 79.46, 81.44, 85.21),
    "dvd-kitchen": (86.08, 80.83, 83.15, 86.14),
    "electronics-kitchen": (90.76, 89.97, 91.10, 90.86),
    "mean": (83.4, 79.85, 81.44, 83.73),
}

# Its Table 2: the black box, TPA, TPAe.
BLACK_BOX_NEWSGROUPS: Figures = {
    "comp-sci": (71.06, 80.24, 80.43),
    "comp-sci-reversed": (65.4, 71.6, 71.98),
    "rec-talk": (65.66, 68.01, 70.18),
    "rec-talk-reversed": (69.93, 75.84, 77.2),
    "rec-sci": (76.02, 85.97, 86.42),
    "rec-sci-reversed": (74.17, 81.14, 82.71),
    "sci-talk": (76.1, 80.22, 81.3),
    "sci-talk-reversed": (74.92, 80.07, 80.19),
    "comp-rec": (86.63, 91.56, 92.06),
    "comp-rec-reversed": (86.97, 92.67, 93.34),
    "mean": (74.69, 80.73, 81.58),
}

# "A Domain Adaptation Regularization for Denoising Autoencoders", Table 1: MDA, MDA+TR.
REGULARIZATION_REVIEWS: Figures = {
    "dvd-books": (81.1, 81.4),
    "dvd-kitchen": (84.1, 85.3),
    "dvd-electronics": (76.0, 81.1),
    "books-dvd": (82.7, 81.7),
    "books-kitchen": (79.8, 81.8),
    "books-electronics": (75.9, 79.3),
    "kitchen-dvd": (78.5, 79.0),
    "kitchen-books": (77.0, 77.0),
    "kitchen-electronics": (87.2, 87.4),
    "electronics-dvd": (78.5, 78.3),
    "electronics-books": (73.3, 75.1),
    "electronics-kitchen": (87.7, 88.2),
    "mean": (80.15, 81.27),
}

# Its Table 2: MDA, MDA+TR.
REGULARIZATION_NEWSGROUPS: Figures = {
    "comp-sci": (73.69, 73.38),
    "comp-sci-reversed": (69.39, 69.92),
    "rec-talk": (72.54, 85.10),
    "rec-talk-reversed": (72.30, 76.22),
    "rec-sci": (77.25, 82.70),
    "rec-sci-reversed": (79.95, 80.00),
    "sci-talk": (78.94, 79.26),
    "sci-talk-reversed": (77.17, 77.91),
    "comp-rec": (89.84, 89.66),
    "comp-rec-reversed": (89.92, 90.29),
    "mean": (78.1, 80.40),
}

"""Eigenvalues in MXNet's order, and eigenvectors with its signs."""


class NpEigen(Np):
    """Cotangents come for ascending eigenvalues, and vectors whose largest element is positive."""

    def gradients(self, forward, tensors, backward):
        w, *vectors = map(self.array, forward())
        if w.size:
            ranks = w.argsort(-1).argsort(-1)
            given = list(map(self.array, backward.cotangents))
            cotangents = [onp.take_along_axis(given[0], ranks, -1)]
            for v in vectors:
                signs = onp.sign(onp.take_along_axis(v, abs(v).argmax(-2)[..., None, :], -2))
                cotangents.append(onp.take_along_axis(given[1], ranks[..., None, :], -1) * signs)
            backward = backward._replace(cotangents=list(map(self.tensor, cotangents)))
        return super().gradients(forward, tensors, backward)
